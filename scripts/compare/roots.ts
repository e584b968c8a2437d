import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { BRINE_BIN, ROOT, type SaltRelease, saltBin } from '../../test/support/paths.ts';
import type { Case } from './cases.ts';
import { changedFiles } from './files.ts';
import type { Observation, Request } from './observation.ts';

export type Side = 'Salt' | 'Brine';

const PATH = `/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:${dirname(process.execPath)}`;
const ENVIRONMENT = { PATH, HOME: '/root', LANG: 'C.UTF-8', NODE_PATH: join(ROOT, 'node_modules') };

/** Runs either implementation on cases, each time in a new throwaway root. */
export class Roots {
  private readonly folder = fs.mkdtempSync(join(tmpdir(), 'compare-'));
  private readonly exchange = join(this.folder, 'exchange');
  private readonly bundle = join(this.exchange, 'inside.cjs');
  private readonly prepared = join(this.folder, 'prepared');
  private readonly servers = new Map<SaltRelease, ChildProcess>();
  private readonly mode: Request['mode'];

  constructor(mode: Request['mode']) {
    this.mode = mode;
    const entryPoints = [join(__dirname, 'inside.ts')];
    buildSync({ entryPoints, outfile: this.bundle, bundle: true, platform: 'node', external: ['libsql'] });
    fs.mkdirSync(this.prepared);
  }

  /** Every later root starts with the files that this script leaves. */
  prepare(script: string): void {
    runInRoot(['--keep', this.prepared, 'sh', '-e', script]);
  }

  async observe(side: Side, release: SaltRelease, cases: readonly Case[]): Promise<Observation[]> {
    const saltSocket = side === 'Brine' ? undefined : await this.socketOf(release);
    const saltCall = join(side === 'Brine' ? BRINE_BIN : saltBin(release), 'salt-call');
    const request: Request = { mode: this.mode, cases, release, saltCall, saltSocket };
    fs.writeFileSync(join(this.exchange, 'request'), JSON.stringify(request));
    const layer = fs.mkdtempSync(join(this.folder, 'layer-'));
    const keep = this.mode === 'apply' ? ['--keep', layer] : [];
    try {
      runInRoot(['--from', this.prepared, ...keep, '--share', this.exchange, 'node', this.bundle, this.exchange]);
      const observations: Observation[] = JSON.parse(fs.readFileSync(join(this.exchange, 'reply'), 'utf8'));
      return observations.map((each) => ({ ...each, parts: { ...each.parts, ...changedFiles(layer, this.prepared) } }));
    } finally {
      fs.rmSync(layer, { recursive: true });
    }
  }

  close(): void {
    for (const server of this.servers.values()) server.kill();
    fs.rmSync(this.folder, { recursive: true });
  }

  private async socketOf(release: SaltRelease): Promise<string> {
    const socket = join(this.exchange, `salt-${release}`);
    if (this.servers.has(release)) return socket;
    // With a fixed seed the order of Python's sets does not pass for a random number.
    const env = { ...ENVIRONMENT, PYTHONHASHSEED: '0', PYTHONWARNINGS: 'ignore', PYTHONSAFEPATH: '1' };
    const args = [join(ROOT, 'scripts/record/cases.py'), socket];
    const server = spawn(join(saltBin(release), 'python'), args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
    this.servers.set(release, server);
    await once(server.stdout, 'readable');
    if (!fs.existsSync(socket)) throw new Error(`Salt ${release} did not start`);
    return socket;
  }
}

function runInRoot(args: string[]): void {
  const limits = { timeout: 1_800_000, killSignal: 'SIGKILL', maxBuffer: 2 ** 26 } as const;
  const program = join(ROOT, 'test/support/throwaway-root');
  const { status, stderr, error } = spawnSync(program, args, { ...limits, env: ENVIRONMENT, encoding: 'utf8' });
  if (status !== 0) throw new Error(`The throwaway root ended with ${error ?? status}:\n${stderr}`);
}
