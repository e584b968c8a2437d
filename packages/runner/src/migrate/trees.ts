import { readFileSync } from 'node:fs';
import {
  Commit,
  configuredRemotes,
  Environments,
  faultOf,
  localFileClient,
  plainPath,
  type Remote,
  refsOf,
  resolveRef,
} from '@brine/fileserver';
import { errorMessage, statIfExists } from '@brine/host';
import { Dict, dict, dictAt, textsAt } from '@brine/values';
import type { Findings } from './findings.ts';

export interface TreeFile {
  /** Within its environment. */
  readonly path: string;
  /** What the report calls it. */
  readonly shown: string;
  readonly text: string;
  readonly isPillar: boolean;
}

const MAX_BYTES = 1024 * 1024;

/** The options that name folders of extensions, with the folder of a state tree that holds the same kind. */
const EXTENSION_OPTIONS = Object.entries({
  utils_dirs: 'utils',
  states_dirs: 'states',
  grains_dirs: 'grains',
  returner_dirs: 'returners',
  runner_dirs: 'runners',
  pillar_dirs: 'pillar',
  beacons_dirs: 'beacons',
  engines_dirs: 'engines',
});

/** The text files of an installation's trees and extensions. Git remotes are fetched into `opts.cachedir`. */
export function* treeFiles(opts: Dict, saltenv: string, findings: Findings): Generator<TreeFile> {
  for (const key of ['file_roots', 'pillar_roots']) {
    const roots = dictAt(opts, key) ?? new Dict();
    const folders = new Set(roots.keys().flatMap((name) => textsAt(roots, name)));
    for (const folder of folders) yield* filesOf(folder.replaceAll('__env__', '*'), key === 'pillar_roots', opts);
  }
  for (const [option, kind] of EXTENSION_OPTIONS) {
    for (const folder of textsAt(opts, option))
      for (const file of filesOf(folder, false)) yield { ...file, path: `_${kind}/${file.path}` };
  }
  for (const folder of [...textsAt(opts, 'extension_modules'), ...textsAt(opts, 'module_dirs')]) {
    for (const file of filesOf(folder, false)) yield { ...file, path: file.path.replace(/^_?/, '_') };
  }
  for (const role of ['gitfs', 'git_pillar'] as const) {
    for (const remote of attempt(findings, role, () => configuredRemotes(opts, role)) ?? []) {
      const folder = attempt(findings, remote.id, () => checkOut(remote, saltenv));
      if (folder === undefined) continue;
      for (const file of filesOf(folder, role === 'git_pillar')) yield { ...file, shown: `${remote.id} ${file.path}` };
    }
  }
}

/** A tree that cannot be read must not pass for one with nothing wrong. */
function attempt<T>(findings: Findings, name: string, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    findings.add('tree', name, { verdict: 'unsupported', note: `It was not checked. ${errorMessage(error)}` }, name);
    return undefined;
  }
}

function checkOut(remote: Remote, saltenv: string): string | undefined {
  const refs = refsOf(remote);
  if (!refs) throw new Error(faultOf(remote));
  const { settings, branch } = remote;
  if (remote.role === 'gitfs') {
    const environments = new Environments(remote);
    const id = environments.objectFor(refs, saltenv);
    return id && Commit.of(remote, id).checkOut(plainPath(environments.prefix(saltenv, 'root')), '');
  }
  const id = resolveRef(
    remote,
    refs,
    branch !== '__env__' ? branch : saltenv === 'base' ? settings.text('base') : saltenv,
  );
  return id && Commit.of(remote, id).checkOut(plainPath(settings.text('root')), '');
}

/** `rules` may hold the options that hide files from the file server. */
function* filesOf(folder: string, isPillar: boolean, rules = new Dict()): Generator<TreeFile> {
  const settings = dict({ file_roots: { base: [folder] }, fileserver_backend: ['roots'] });
  const files = localFileClient(rules.copy().update(settings));
  for (const path of files.listFiles('base')) {
    const shown = /(?:^|\/)\.git\//.test(path) ? undefined : files.fetch(path, 'base');
    if (shown === undefined || (statIfExists(shown)?.size ?? 0) > MAX_BYTES) continue;
    const text = readFileSync(shown, 'utf8');
    if (!text.includes('\0'))
      yield { path, shown, isPillar, text: text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n') };
  }
}
