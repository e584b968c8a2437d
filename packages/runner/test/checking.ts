import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { defaultOptions } from '@brine/config';
import { Logger } from '@brine/host';
import { asMinionOptions, openLocalMinion } from '@brine/runtime';
import { dict, dumpJson, type Fields } from '@brine/values';
import { onTestFinished } from 'vitest';
import { checkFleet } from '../src/check/report.ts';
import { Site, type SiteSettings } from '../src/check/site.ts';

export type Files = Record<string, string>;

export interface Finding {
  kind: string;
  tree: string;
  file: string | null;
  line: number | null;
  cause: string;
  minions: string[];
}

export interface Options {
  minions?: Record<string, Fields>;
  config?: Fields;
  settings?: Partial<SiteSettings>;
  /** What an earlier version of the trees has in place of the files. */
  before?: Files;
  unmask?: boolean;
}

const builtIn = openLocalMinion({ opts: defaultOptions('minion'), log: new Logger(() => {}) }).context();

/** Paths are those of the state tree, or start with `pillar/`. `$FOLDER` stands for the folder above both trees. */
export function siteOf(files: Files, { config, settings }: Options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'brine-check-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const top = { 'top.sls': "base: {'*': [a]}", 'pillar/top.sls': 'pillar/p.sls' in files ? "base: {'*': [p]}" : '' };
  for (const [name, text] of Object.entries({ ...top, ...files })) {
    const path = join(folder, /^(?:pillar|states|grains)\//.test(name) ? '' : 'states', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text.replaceAll('$FOLDER', folder));
  }
  const roots = { file_roots: { base: [join(folder, 'states')] }, pillar_roots: { base: [join(folder, 'pillar')] } };
  const given = JSON.parse(JSON.stringify(config ?? {}).replaceAll('$FOLDER', folder));
  const opts = asMinionOptions(defaultOptions('master').update(dict({ __role: 'master', ...roots, ...given })));
  const usual = { opts, builtIn, environments: {}, sls: null, known: [], asksServices: false };
  return Object.assign(new Site({ ...usual, ...settings }), { folder });
}

export function check(files: Files, options: Options = {}) {
  const { minions: given = { web: {} }, before, unmask = false } = options;
  const minions = Object.entries(given).map(([id, grains]) => ({ id, grains: dict({ id, ...grains }) }));
  const site = siteOf(files, options);
  const report = checkFleet(site, before && siteOf({ ...files, ...before }, options), {
    minions,
    isWholeFleet: true,
    unmask,
  });
  const data: Record<'errors' | 'warnings' | 'unjudged', Finding[]> & {
    states: number;
    retcode: number;
    changes: { touched: number; untouched: number; undecided: string[]; groups: Record<string, unknown[]>[] };
  } = JSON.parse(dumpJson(report));
  return { ...data, folder: site.folder };
}

export const places = (findings: Finding[]) => findings.map(({ kind, file, line }) => `${kind} ${file}:${line}`);
