import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { openFileLimit, writeFileAtomic } from '@brine/host';
import { buildSync } from 'esbuild';
import { waitFor } from '../../test/support/wait.ts';
import { indexesOf, type Report, type SwarmPlan, swarmId } from './plan.ts';

export { swarmText } from './functions.ts';
export { runMinions } from './hive.ts';
export { acceptSwarm, type Report, type SwarmPlan, swarmId } from './plan.ts';

/** Each minion has two sockets, and up to four while it starts. */
const FILES_PER_MINION = 4;
const MOST_PER_PROCESS = 5000;
const OWN_FILES = 100;
/** The swarm shares its cores with the master that it measures, so it trades memory for time. */
const NODE_FLAGS = ['--min-semi-space-size=128', '--max-semi-space-size=128'];

export interface SwarmOptions extends SwarmPlan {
  /** Words to put before each process's command, such as `ip netns exec NAME`. */
  readonly launcher?: readonly string[];
  onReport?(report: Report): void;
}

/** Light minions, in as many child processes as the limit of open files calls for. They end with this process. */
export class Swarm {
  readonly ids: string[];
  /** The minions that take jobs now, each with its master. */
  readonly ready = new Map<string, string>();
  readonly processes: ChildProcess[] = [];
  private readonly endings: Promise<unknown>[] = [];
  private lastFault = 'none';

  constructor({ launcher = [], onReport, ...plan }: SwarmOptions) {
    this.ids = indexesOf(plan).map(swarmId);
    const size = Math.ceil(plan.count / Math.ceil(plan.count / minionsPerProcess()));
    for (let done = 0; done < plan.count; done += size) {
      const share = { ...plan, first: (plan.first ?? 0) + done, count: Math.min(size, plan.count - done) };
      const [command, ...args] = [...launcher, process.execPath, ...NODE_FLAGS, childProgram(), JSON.stringify(share)];
      const child = spawn(command as string, args, { stdio: ['pipe', 'pipe', 'inherit'] });
      createInterface(child.stdout).on('line', (line) => {
        const report: Report = JSON.parse(line);
        this.note(report);
        onReport?.(report);
      });
      this.processes.push(child);
      this.endings.push(once(child, 'close'));
    }
  }

  async allReady(seconds = 120): Promise<void> {
    const check = (): boolean => {
      if (this.processes.some((child) => child.exitCode !== null || child.signalCode)) throw new Error('It has ended');
      return this.ready.size === this.ids.length;
    };
    await waitFor('the swarm', check, seconds).catch((error: Error) => {
      throw new Error(
        `${error.message}: ${this.ready.size} of ${this.ids.length} are ready. Last fault: ${this.lastFault}`,
      );
    });
  }

  /** Every report has arrived when this resolves. */
  async stop(): Promise<void> {
    for (const child of this.processes) child.stdin?.on('error', () => {}).end();
    await Promise.all(this.endings);
  }

  private note(report: Report): void {
    if (report.kind === 'ready') this.ready.set(report.id, report.master);
    if (report.kind !== 'lost') return;
    this.ready.delete(report.id);
    this.lastFault = report.reason;
  }
}

function minionsPerProcess(): number {
  return Math.min(MOST_PER_PROCESS, Math.floor((openFileLimit() - OWN_FILES) / FILES_PER_MINION));
}

let program: string | undefined;

/** Bundled, because under `tsx` every call between two files goes through a getter. */
function childProgram(): string {
  if (program) return program;
  program = join(__dirname, '../../.scratch/swarm/child.cjs');
  const entryPoints = [join(__dirname, 'child.ts')];
  const built = buildSync({ entryPoints, bundle: true, platform: 'node', external: ['libsql', 'koffi'], write: false });
  mkdirSync(dirname(program), { recursive: true });
  writeFileAtomic(program, built.outputFiles[0]?.text ?? '', { durable: false });
  return program;
}
