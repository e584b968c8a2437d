import type { RunResult } from '@brine/host';
import { paramKind } from '@brine/plugin';
import { Dict, sequenceItems, str, type Value } from '@brine/values';
import { redactUrl } from '../file/source/index.ts';

export const listParam = paramKind<string[], never>('a list, or text with commas', (value) =>
  (sequenceItems(value) ?? str(value).split(',')).map((item) => wordsOf(item).join(' ').trim()).filter(Boolean),
);

/** YAML reads an item such as `--key: value` as a dictionary. */
export function wordsOf(item: Value): string[] {
  return item instanceof Dict ? [...item].flat().map(str) : [str(item)];
}

export const environmentParam = paramKind<Record<string, string>, never>('a dictionary or a list of them', (value) => {
  const parts = sequenceItems(value) ?? [value];
  if (!parts.every((part) => part instanceof Dict)) return undefined;
  return Object.fromEntries(parts.flatMap((part) => [...part].map((pair) => pair.map(str))));
});

/** What `cmd.run_all` gives. */
export type Report = { pid: number; retcode: number; stdout: string; stderr: string };

export function reportOf({ pid, status, stdout, stderr }: RunResult): Report {
  return { pid, retcode: status, stdout: redactUrl(stdout.trimEnd()), stderr: redactUrl(stderr.trimEnd()) };
}

/** The options that are set: True gives the bare option, and a list repeats it. */
export function optionWords(
  options: Record<string, boolean | string | number | readonly string[] | null | undefined>,
): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (!value) return [];
    return value === true ? `--${name}` : [value].flat().map((each) => `--${name}=${each}`);
  });
}

export const RESULT_ORDER = ['name', 'result', 'comment', 'changes'] as const;
