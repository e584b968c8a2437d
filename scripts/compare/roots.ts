import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { inThrowawayRoot } from '../../test/support/cases/host.ts';
import { SaltServers } from '../../test/support/cases/salt.ts';
import { BRINE_BIN, type SaltRelease, saltBin } from '../../test/support/paths.ts';
import type { Case } from './cases.ts';
import { changedFiles } from './files.ts';
import type { Observation, Request } from './observation.ts';

export type Side = 'Salt' | 'Brine';

/** Runs either implementation on cases, each time in a new throwaway root. */
export class Roots {
  private readonly folder = fs.mkdtempSync(join(tmpdir(), 'compare-'));
  private readonly exchange = join(this.folder, 'exchange');
  private readonly bundle = join(this.exchange, 'inside.cjs');
  private readonly prepared = join(this.folder, 'prepared');
  private readonly servers = new SaltServers(this.exchange, 'ignore');
  private readonly mode: Request['mode'];

  constructor(mode: Request['mode']) {
    this.mode = mode;
    const entryPoints = [join(__dirname, 'inside.ts')];
    buildSync({ entryPoints, outfile: this.bundle, bundle: true, platform: 'node', external: ['libsql'] });
    fs.mkdirSync(this.prepared);
  }

  /** Every later root starts with the files that this script leaves. */
  prepare(script: string): void {
    inThrowawayRoot(['--keep', this.prepared, 'sh', '-e', script]);
  }

  async observe(side: Side, release: SaltRelease, cases: readonly Case[]): Promise<Observation[]> {
    const saltSocket = side === 'Brine' ? undefined : (await this.servers.of(release)).socket;
    const saltCall = join(side === 'Brine' ? BRINE_BIN : saltBin(release), 'salt-call');
    const request: Request = { mode: this.mode, cases, saltCall, saltSocket };
    fs.writeFileSync(join(this.exchange, 'request'), JSON.stringify(request));
    const layer = fs.mkdtempSync(join(this.folder, 'layer-'));
    const keep = this.mode === 'apply' ? ['--keep', layer] : [];
    try {
      inThrowawayRoot(['--from', this.prepared, ...keep, '--share', this.exchange, 'node', this.bundle, this.exchange]);
      const observations: Observation[] = JSON.parse(fs.readFileSync(join(this.exchange, 'reply'), 'utf8'));
      return observations.map((each) => ({ ...each, parts: { ...each.parts, ...changedFiles(layer, this.prepared) } }));
    } finally {
      fs.rmSync(layer, { recursive: true });
    }
  }

  close(): void {
    this.servers.close();
    fs.rmSync(this.folder, { recursive: true });
  }
}
