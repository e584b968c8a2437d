import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import type { History } from './history.ts';
import type { Host } from './host.ts';

const RESTART_MS = 1000;

/** A host's daemon, under a supervisor. One that ends without being told to is recorded, and started again. */
export class Daemon {
  readonly host: Host;
  private readonly program: string;
  private readonly args: readonly string[];
  private readonly history: History;
  private readonly log: number;
  private child: ChildProcess | undefined;

  constructor(host: Host, program: string, history: History, logFolder: string, args = ['-c', host.configDir]) {
    this.host = host;
    this.program = program;
    this.args = args;
    this.history = history;
    this.log = openSync(join(logFolder, `${host.name}.log`), 'a');
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  start(): void {
    const child = this.host.spawn(this.program, this.args, ['ignore', this.log, this.log]);
    this.child = child;
    child.on('exit', (status, signal) => {
      if (this.child !== child) return;
      this.child = undefined;
      this.history.add({ type: 'broke', what: `The daemon of ${this.host.name} ended with ${signal ?? status}` });
      setTimeout(() => this.start(), RESTART_MS);
    });
  }

  /** Signals the daemon alone, and waits for its end. */
  async stop(signal: NodeJS.Signals): Promise<void> {
    const { child } = this;
    this.child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }
}
