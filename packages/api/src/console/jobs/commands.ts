import type { Job } from '@brine/client';
import { splitShellWords } from '@brine/library';
import { splitArguments } from '@brine/runtime';
import { type Dict, dict, listAt, PyError, sequenceItems, str, textAt, type Value } from '@brine/values';
import { parseArgument, parseArguments } from '@brine/yaml';
import { HttpError } from '../../http/errors.ts';
import { jsonText } from '../../http/replies.ts';
import type { Command } from '../shapes.ts';

/** The functions that change nothing under `test=True`. Any other would ignore it, or pass it on to a program. */
const DRY_RUNNERS = /^state\.(?:apply|highstate|sls|sls_id|single|top|high|template|template_str)$/;

export function canDryRun(fun: string): boolean {
  return DRY_RUNNERS.test(fun);
}

export function isDryRun(load: Dict): boolean {
  const fun = textAt(load, 'fun') ?? '';
  return (
    ['state.test', 'state.plan'].includes(fun) ||
    (canDryRun(fun) && splitArguments(listAt(load, 'arg') ?? []).kwargs.get('test') === true)
  );
}

/** The job for what was typed. Arguments are read as `salt` reads them from a shell, which expands nothing here. */
export function jobOf({ target, targetType, fun, args }: Command, asDryRun: boolean): Job {
  if (target === '') throw new HttpError(400, 'Give a target.');
  if (!/^\w+\.\w+$/.test(fun))
    throw new HttpError(400, 'Give a function, such as test.ping. Its arguments have their own field.');
  if (asDryRun && !canDryRun(fun)) throw new HttpError(400, `${fun} has no dry run.`);
  const { args: positional, kwargs } = parseArguments(wordsOf(args));
  if (asDryRun) kwargs.set('test', true);
  const arg = kwargs.size > 0 ? [...positional, dict({ __kwarg__: true }).update(kwargs)] : positional;
  return { tgt: targetOf(target, targetType), tgtType: targetType || 'glob', fun, arg };
}

export function targetOf(text: string, type: string): Value {
  return type === 'list' ? text.split(/[\s,]+/).filter(Boolean) : text;
}

/** What to type for a stored job. */
export function commandOf(load: Dict, withoutTest = false): Command {
  const [target = '', fun = ''] = [load.get('tgt'), load.get('fun')];
  const targetType = textAt(load, 'tgt_type') ?? 'glob';
  const { args, kwargs } = splitArguments(listAt(load, 'arg') ?? []);
  if (withoutTest) kwargs.delete('test');
  const words = [...args.map(asTyped), ...[...kwargs].map(([key, value]) => `${str(key)}=${asTyped(value)}`)];
  return {
    target:
      sequenceItems(target)
        ?.map(str)
        .join(targetType === 'list' ? ',' : ' ') ?? str(target),
    targetType,
    fun: sequenceItems(fun)?.map(str).join(',') ?? str(fun),
    args: words.join(' '),
  };
}

/** A plan that `salt-call` made is saved under another jid than the master's. */
export function commandToApply(jid: string, load: Dict): Command | null {
  const isSaved = load.has('user') && splitArguments(listAt(load, 'arg') ?? []).kwargs.get('save') !== false;
  return load.get('fun') === 'state.plan' && isSaved
    ? { ...commandOf(load), fun: 'state.apply', args: `plan=${jid}` }
    : null;
}

function wordsOf(text: string): string[] {
  try {
    return splitShellWords(text);
  } catch (error) {
    throw error instanceof PyError ? new HttpError(400, `The arguments cannot be read: ${error.message}`) : error;
  }
}

function asTyped(value: Value): string {
  const isBare = typeof value === 'string' ? parseArgument(value) === value : typeof value !== 'object';
  const text = isBare ? str(value) : jsonText(value);
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}
