import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { ROOT } from '../paths.ts';
import type { EncodedFields } from './encoding.ts';
import type { Case, Group } from './group.ts';

export interface Request {
  group: Group;
  cases: Case[];
  /** Absent when Brine is to answer. */
  saltSocket?: string;
}

/** Runs cases in throwaway roots. */
export class HostRunner {
  /** The one real folder that the roots can write to. */
  readonly exchange = fs.mkdtempSync(join(tmpdir(), 'host-cases-'));
  private readonly layers = fs.mkdtempSync(join(tmpdir(), 'host-layers-'));
  private readonly prepared = new Map<string, string>();
  private readonly bundle = join(this.exchange, 'inside.cjs');

  /** Runs the cases, in order, in one root. */
  run(request: Request): EncodedFields[][] {
    if (!fs.existsSync(this.bundle)) {
      const entryPoints = [join(__dirname, 'inside.ts')];
      buildSync({ entryPoints, outfile: this.bundle, bundle: true, platform: 'node', external: ['libsql'] });
      // Where the bundle looks for the programs that it starts.
      fs.symlinkSync(join(ROOT, 'dist'), join(this.exchange, 'dist'));
    }
    const from = request.group.prepare ? ['--from', this.layerFor(request.group.prepare)] : [];
    fs.writeFileSync(join(this.exchange, 'request'), JSON.stringify(request));
    inThrowawayRoot([...from, '--share', this.exchange, process.execPath, this.bundle, this.exchange]);
    return JSON.parse(fs.readFileSync(join(this.exchange, 'reply'), 'utf8'));
  }

  close(): void {
    for (const folder of [this.exchange, this.layers]) fs.rmSync(folder, { recursive: true });
  }

  private layerFor(script: string): string {
    let layer = this.prepared.get(script);
    if (!layer) {
      layer = fs.mkdtempSync(join(this.layers, 'layer-'));
      inThrowawayRoot(['--keep', layer, 'sh', '-ec', script]);
      this.prepared.set(script, layer);
    }
    return layer;
  }
}

export function inThrowawayRoot(args: string[]): void {
  const PATH = `/usr/sbin:/sbin:${process.env.PATH}`;
  const env = { PATH, HOME: '/root', LANG: 'C.UTF-8', NODE_PATH: join(ROOT, 'node_modules') };
  const options = { env, encoding: 'utf8', timeout: 900_000, killSignal: 'SIGKILL', maxBuffer: 2 ** 26 } as const;
  const umask = process.umask(0o022);
  const { status, stdout, stderr, error } = spawnSync(join(ROOT, 'test/support/throwaway-root'), args, options);
  process.umask(umask);
  if (status !== 0) throw new Error(`The throwaway root ended with ${error ?? status}:\n${stdout}${stderr}`);
}
