import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { localFileClient } from '@brine/fileserver';
import type { FileClient } from '@brine/plugin';
import { compileGlob, hasGlob, repr, textAt } from '@brine/values';
import type { Finding, TreeName } from './findings.ts';
import type { Site } from './site.ts';

interface SlsFile {
  readonly tree: TreeName;
  readonly saltenv: string;
  readonly path: string;
  readonly name: string;
  readonly localPath: string;
}

/** Orchestrations and reactions are started from outside, and name the SLS that they apply in many ways. */
const STARTED_FROM_OUTSIDE =
  /^\s+(?:salt\.(?:state|function|runner|wheel|wait_for_event|parallel_runners)\b|(?:local|runner|wheel|caller|cmd)\.\w+\.\w+\s*:)/m;
const THEIR_FOLDERS = /(?:^|\/)_?(?:orch|orchestrate|orchestrations?|reactors?|thorium)[/.]/;
const INCLUDES = /^include\s*:.*(?:\n(?:[ \t#{-].*)?)*/gm;
const APPLIED = /\b(?:sls|mods|job_args|sls_list)\s*:.*(?:\n\s*- [^:\n]*$)*|\bstate\.(?:apply|sls)\b.*|\S+\.sls\b/gm;

function listed(tree: TreeName, files: FileClient): SlsFile[] {
  return files.environments().flatMap((saltenv) =>
    files.listFiles(saltenv).flatMap((path) => {
      const localPath = path.endsWith('.sls') && !/(?:^|\/)\./.test(path) ? files.fetch(path, saltenv) : undefined;
      const name = path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.');
      return localPath === undefined ? [] : [{ tree, saltenv, path, name, localPath }];
    }),
  );
}

/** The SLS names and globs that a text may mean. `wildcard` stands for what a template would print. */
function namesIn(text: string, path: string, wildcard: string): string[] {
  const folder = posix.dirname(path).replace(/^\.$/, '').split('/').filter(Boolean);
  const words = text
    .replace(/\{\{-?\s*(?:tpldir|tpldot|slspath|slsdotpath)\s*-?\}\}/g, folder.join('.'))
    .replace(/\{\{.*?\}\}/g, wildcard)
    .replace(/\{%.*?%\}|^\s*#.*/gm, (part) => part.match(/\S+\.sls\b/g)?.join(' ') ?? '')
    .replace(/(['"]?)[^\s'"]*\*[^\s'"]*\1\s*:|salt:\/\//g, ' ')
    .match(/[\w.*/\0-]+/g);
  return (words ?? []).map((word) => {
    const name = word
      .replace(/^\.\//, '.')
      .replace(/(\/init)?\.sls$/, '')
      .replaceAll('/', '.');
    const dots = /^\.*/.exec(name)?.[0].length ?? 0;
    return dots === 0 ? name : [...folder.slice(0, folder.length - dots + 1), name.slice(dots)].join('.');
  });
}

/**
 * The SLS files that no minion read, and that nothing in use names: a top file, an include under any condition, an
 * import, an orchestration, a reaction or the master's configuration.
 */
export function unusedFiles(site: Site): Finding[] {
  const { masterOpts, used, unfinished } = site;
  const all = [...listed('states', site.files), ...listed('pillar', localFileClient(masterOpts, 'pillar_roots'))];
  const top = (textAt(masterOpts, 'state_top') ?? 'top.sls').replace(/^salt:\/\//, '');
  const configured = repr(['reactor', 'schedule', 'engines'].map((key) => masterOpts.get(key) ?? null));
  const texts = new Map(all.map((file) => [file, readFileSync(file.localPath, 'utf8')]));
  const isEntry = (file: SlsFile): boolean =>
    posix.basename(file.path) === top ||
    (file.tree === 'states' && (THEIR_FOLDERS.test(file.path) || STARTED_FROM_OUTSIDE.test(texts.get(file) ?? '')));
  const reached = new Set(
    all.filter((file) => used.has(file.localPath) || isEntry(file) || configured.includes(file.localPath)),
  );
  const reach = (names: readonly string[], tree: TreeName): void => {
    const [plain, globs] = [new Set(names), [...new Set(names)].filter(hasGlob).map((glob) => compileGlob(glob))];
    for (const file of all) {
      if (file.tree !== tree || reached.has(file)) continue;
      const forms = [file.name, `${file.name}.init`];
      if (forms.some((name) => plain.has(name) || globs.some((test) => test(name)))) reached.add(file);
    }
  };
  reach(namesIn(configured.replace(/'(?!salt:)[^']*\*[^']*'/g, ''), '', ''), 'states');
  for (const file of reached) {
    const text = texts.get(file) ?? '';
    // What a finished rendering printed has been followed already.
    const wildcard = used.has(file.localPath) && !unfinished.has(file.localPath) ? '\0' : '*';
    const named = (part: string): string[] => namesIn(part, file.path, wildcard);
    const own = isEntry(file)
      ? text.replace(/^.*\b(?:tgt|match)\s*:.*/gm, '')
      : (text.match(INCLUDES)?.join('\n') ?? '');
    reach(isEntry(file) ? named(own).filter((name) => /\w/.test(name)) : named(own), file.tree);
    const applied = named(text.match(APPLIED)?.join('\n') ?? '').filter((name) => /\w/.test(name));
    for (const tree of new Set([file.tree, 'states'] as const)) reach(applied, tree);
  }
  // Environments may share a folder, and one tree may lie within the other.
  const inUse = new Set([...reached].map(({ localPath }) => localPath));
  return all
    .filter(({ localPath }) => !inUse.has(localPath) && inUse.add(localPath))
    .map(({ tree, saltenv, path, name }) => ({
      severity: 'warning',
      kind: 'unused',
      tree,
      position: { file: path, line: 1, column: 1 },
      cause: `Nothing uses the SLS ${name} of ${saltenv}`,
    }));
}
