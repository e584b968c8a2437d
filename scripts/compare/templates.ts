import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Encoded, type EncodedFields, isFields } from '../../test/support/cases/encoding.ts';
import type { Minion } from '../../test/support/cases/run.ts';
import { takeSnapshot } from './files.ts';
import { MINION_FOLDER, outline } from './observation.ts';

/** The files that a chunk wrote, or why it failed. */
export type Rendering = { readonly text: string; readonly fault?: string };

const EDITORS = new Set(['append', 'prepend', 'blockreplace']);
const WRITERS = new Set(['managed', 'recurse', 'serialize', ...EDITORS]);
/** Arguments that say whether or when a file is written, not what is in it. */
const CIRCUMSTANCES =
  /^(state|fun|name|order|__.*|(require|watch|onchanges|onfail|prereq|prerequired|listen|use)(_.*)?|onlyif|unless|creates|check_cmd|retry|failhard|parallel|runas|reload_.*|create|replace|tmp_dir|attrs|selinux)$/;

/** A chunk that makes a file's text, cut down to what can run alone. Undefined for any other chunk. */
export function writerOf(chunk: EncodedFields): EncodedFields | undefined {
  const { state, fun, name, template, __sls__ = '', __env__ = 'base' } = chunk;
  const isWriter = state === 'file' && WRITERS.has(String(fun));
  const isInline = isWriter && Object.keys(chunk).some((key) => /^(contents|dataset)(_pillar|_grains)?$/.test(key));
  // A database's template is another database.
  if ((!template && !isInline) || state === 'postgres_database') return undefined;
  if (!isWriter) {
    // A script or a command is written to a file in place of being run.
    const { context = null, defaults = null } = chunk;
    const source = chunk.source ?? (String(name).startsWith('salt://') ? name : undefined);
    const origin: EncodedFields = source ? { source } : { contents: name ?? '' };
    return { fun: 'managed', name: 'text', __sls__, __env__, template: template ?? null, context, defaults, ...origin };
  }
  const args = Object.fromEntries(Object.entries(chunk).filter(([key]) => !CIRCUMSTANCES.test(key)));
  for (const account of ['user', 'group']) if (args[account]) args[account] = 'root';
  if (fun === 'blockreplace' && !args.prepend_if_not_found) args.append_if_not_found = true;
  return { fun: String(fun), name: String(name), __sls__, __env__, ...args };
}

/** Runs each writer as a real state, with its path moved under a folder of its own. */
export async function render(minion: Minion, writers: readonly EncodedFields[]): Promise<Rendering[]> {
  if (writers.length === 0) return [];
  const folderOf = (index: number): string => join(MINION_FOLDER, 'rendered', String(index));
  const high = writers.map(({ fun, name, __sls__, __env__, ...args }, index) => {
    const path = join(folderOf(index), join('/', String(name)));
    mkdirSync(dirname(path), { recursive: true });
    if (EDITORS.has(String(fun))) writeFileSync(path, '');
    const list = Object.entries({ name: path, ...args }).map(([key, value]) => ({ [key]: value }));
    return [`writer-${index}`, { file: [fun, ...list], __sls__, __env__ }];
  });
  const reply = await minion.call({ name: 'state.high', args: [Object.fromEntries(high)], kwargs: {} });
  const results = isFields(reply.return) ? Object.values(reply.return) : [];
  return writers.map((_, index) => {
    const result = results.find((each: Encoded) => isFields(each) && each.__id__ === `writer-${index}`);
    if (!isFields(result)) return { text: 'not run\n', fault: outline(reply) };
    if (result.result !== true) return { text: 'failed\n', fault: outline(result.comment ?? null) };
    const files = Object.entries(takeSnapshot(folderOf(index))).filter(([, text]) => !text.startsWith('dir '));
    return { text: files.map(([path, text]) => `${path} ${text}`.replaceAll(folderOf(index), '')).join('\n') };
  });
}
