import { type Args, param, paramKind } from '@brine/plugin';
import { Dict, isInt, sequenceItems, str, toValue, type Value } from '@brine/values';

/** A list, or text with commas between its items. */
function splitItems(value: Value): string[] {
  const items = sequenceItems(value);
  return items ? items.map(str) : str(value).split(/\s*,\s*/);
}

/** A mapping, or a list of mappings. Undefined for anything else. */
export function toVariables(value: Value): Map<string, string> | undefined {
  const mappings = value === '' ? [] : (sequenceItems(value) ?? [value]);
  if (!mappings.every((item) => item instanceof Dict)) return undefined;
  const entries = mappings.flatMap((mapping) => [...mapping]);
  return new Map(entries.map(([name, text]) => [str(name), text === null ? '' : str(text)]));
}

const commandKind = paramKind<string | string[], string>('text or a list of words', (value) =>
  value === null || value instanceof Dict ? undefined : (sequenceItems(value)?.map(str) ?? str(value)),
);
const itemsKind = paramKind<string[], string>('a list, or text with commas', splitItems);
const variablesKind = paramKind<Map<string, string>, Dict>('a mapping, or a list of mappings', toVariables);
const secondsKind = paramKind<Value, number>('a number of seconds', (value) => {
  const seconds = isInt(value) || str(value).trim() !== '' ? Number(str(value)) : Number.NaN;
  if (!(seconds >= 0 && Number.isFinite(seconds))) return undefined;
  return typeof value === 'string' ? toValue(seconds) : value;
});

/** Every argument of the functions that run a command. Each function takes them in an order of its own. */
export const COMMAND_PARAMS = {
  cmd: commandKind(),
  cwd: param.text(null),
  stdin: param.value(null),
  runas: param.text(null),
  group: param.text(null),
  shell: param.text(null),
  python_shell: param.flag(null),
  env: variablesKind(null),
  clean_env: param.flag(false),
  template: param.text(null),
  rstrip: param.flag(true),
  umask: param.text(null),
  output_encoding: param.text(null),
  output_loglevel: param.text('debug'),
  log_callback: param.unsupported(null, 'it takes a Python function'),
  hide_output: param.flag(false),
  timeout: secondsKind(null),
  reset_system_locale: param.flag(true),
  ignore_retcode: param.flag(false),
  saltenv: param.text(null),
  use_vt: param.flag(false),
  redirect_stderr: param.flag(false),
  bg: param.flag(false),
  // Salt uses these three on Windows only.
  password: param.value(null),
  encoded_cmd: param.value(false),
  windows_codepage: param.value(65001),
  prepend_path: param.text(null),
  success_retcodes: itemsKind(null),
  success_stdout: itemsKind(null),
  success_stderr: itemsKind(null),
  stdin_raw_newlines: param.flag(false),
  pillarenv: param.text(null),
  pillar: param.dict(null),
  pillar_override: param.dict(null),
};

export type CommandArgs = Args<typeof COMMAND_PARAMS>;

/** The same parameters with `positional` in front. Salt takes the others through `**kwargs`, by name only. */
export function inOrder<P extends { kwargs: unknown }>(params: P, positional: string): P {
  const names = [...positional.trim().split(/\s+/), 'kwargs'];
  return { ...Object.fromEntries(names.map((name) => [name, undefined])), ...params };
}
