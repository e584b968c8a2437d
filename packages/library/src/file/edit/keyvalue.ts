import { type Args, param, StateFailure, succeeded } from '@brine/plugin';
import { Dict, str, truthy, typeName, type Value } from '@brine/values';
import { fromByteText, toByteText, universalLinesOf } from '../content.ts';
import { defineFileState, pathParam } from '../define.ts';
import { exists, isFile } from '../paths.ts';
import { readByteText, stripStart, withFinalNewline, writeByteText } from './text-file.ts';

const params = {
  name: pathParam,
  key: param.text(null),
  value: param.value(null),
  key_values: param.value(null),
  separator: param.text('='),
  append_if_not_found: param.flag(false),
  prepend_if_not_found: param.flag(false),
  search_only: param.flag(false),
  show_changes: param.flag(true),
  ignore_if_missing: param.flag(false),
  count: param.integer(1),
  uncomment: param.text(null),
  key_ignore_case: param.flag(false),
  value_ignore_case: param.flag(false),
  create_if_missing: param.flag(false),
  prune: param.flag(false),
};
type Options = Args<typeof params>;

interface Setting {
  readonly key: string;
  readonly value: Value;
  /** How many more lines may hold this key. Negative for any number. */
  allowance: number;
}

/** The edited file as byte text, with Salt's own kind of diff. */
interface Revision {
  text: string;
  readonly diff: string[];
  changed: number;
}

function settingsOf({ key, value, key_values, count }: Options): Setting[] {
  if (key !== null && value !== null) {
    if (key_values instanceof Dict)
      throw new StateFailure('file.keyvalue can not combine key_values with key and value');
    return [{ key, value, allowance: count }];
  }
  if (key_values instanceof Dict && key_values.size > 0) {
    return [...key_values].map(([each, item]) => ({ key: str(each), value: item, allowance: count }));
  }
  const problem = truthy(key_values) ? 'is not a dictionary' : 'is empty';
  throw new StateFailure(`file.keyvalue key and value not supplied and key_values ${problem}`);
}

const folded = (text: string, ignoreCase: boolean): string => (ignoreCase ? text.toLowerCase() : text);

/** What becomes of one line: undefined to keep it, or its replacement, which is empty for a surplus line. */
function reviseLine(
  line: string,
  bare: string,
  settings: Setting[],
  options: Options,
): { line: string; value: Value } | undefined {
  const { separator, key_ignore_case, value_ignore_case } = options;
  const at = bare.indexOf(separator);
  const key = bare.slice(0, at);
  const setting = settings.find(
    (each) => at >= 0 && folded(each.key, key_ignore_case) === folded(key, key_ignore_case),
  );
  if (!setting) return undefined;
  const { value, allowance } = setting;
  if (allowance > 0) setting.allowance--;
  const rewritten = { line: `${key}${separator}${str(value)}\n`, value };
  if (bare !== line) return allowance > 0 ? rewritten : undefined;
  if (allowance === 0) return { line: '', value };
  const current = bare.slice(at + separator.length).trim();
  return folded(current, value_ignore_case) === folded(str(value).trim(), value_ignore_case) ? undefined : rewritten;
}

function revise(old: string, settings: Setting[], options: Options): Revision & { pruned: number } {
  const revision: Revision = { text: '', diff: [], changed: 0 };
  const pruned: string[] = [];
  const begins = (bare: string, { key }: Setting) =>
    folded(bare, options.key_ignore_case).startsWith(folded(key, options.key_ignore_case));
  for (const bytes of universalLinesOf(old)) {
    const line = fromByteText(bytes);
    const bare = options.uncomment === null ? line.trimStart() : stripStart(line, options.uncomment);
    if (options.prune && !settings.some((setting) => begins(bare, setting))) {
      pruned.push(line);
      continue;
    }
    const revised = reviseLine(line, bare, settings, options);
    revision.text += revised ? toByteText(revised.line) : bytes;
    if (!revised) continue;
    revision.changed++;
    revision.diff.push(`- ${line}`);
    const note =
      typeof revised.value === 'string'
        ? undefined
        : `+ ${revised.line.trimEnd()} (from ${typeName(revised.value)} type)\n`;
    if (revised.line) revision.diff.push(note ?? `+ ${revised.line}`);
  }
  addMissing(revision, settings, options);
  // Salt lists each pruned line second.
  for (const line of pruned) revision.diff.splice(1, 0, `- ${line}`);
  return { ...revision, pruned: pruned.length };
}

function addMissing(revision: Revision, settings: Setting[], options: Options): void {
  const lines = settings
    .filter(({ allowance }) => allowance > 0)
    .map(({ key, value }) => `${key}${options.separator}${str(value)}\n`);
  if (lines.length === 0 || !(options.append_if_not_found || options.prepend_if_not_found)) return;
  revision.changed += lines.length;
  if (options.append_if_not_found) {
    revision.text = withFinalNewline(revision.text) + toByteText(lines.join(''));
    revision.diff.push('- <EOF>\n', ...lines.map((line) => `+ ${line}`), '+ <EOF>\n');
  } else {
    lines.reverse();
    revision.text = toByteText(lines.join('')) + revision.text;
    revision.diff.unshift('  <SOF>\n', ...lines.map((line) => `+ ${line}`));
  }
}

export const keyvalue = defineFileState({
  name: 'file.keyvalue',
  doc: 'Keeps settings in a file of key and value lines, and can uncomment, add or remove lines to do so.',
  params,
  plan(context, args) {
    const { name } = args;
    if (args.search_only) context.warn("'search_only' has no effect on file.keyvalue, in Salt or here.");
    const settings = settingsOf(args);
    const isNew = !exists(name) && args.create_if_missing;
    if (!isNew && !isFile(name)) return { result: args.ignore_if_missing, comment: `unable to open ${name}` };
    const options = isNew ? { ...args, append_if_not_found: true } : args;
    const { text, diff, changed, pruned } = revise(isNew ? '' : readByteText(name), settings, options);
    if (changed + pruned === 0) return succeeded('');
    const changes = args.show_changes ? { diff: diff.join('') } : {};
    const prediction = args.show_changes ? `\nPredicted diff:\n\r\t\t${diff.join('\r\t\t')}` : '';
    return {
      comment: `File ${name} is set to be changed (${changed} lines modified, ${pruned} deleted)${prediction}`,
      changes,
      apply() {
        writeByteText(name, text);
        return succeeded(`Changed ${changed}, deleted ${pruned} lines`, changes);
      },
    };
  },
});
