import { type Dict, didYouMean, repr, sequenceItems, str, typeName, type Value } from '@brine/values';
import { MalformedTarget, TargetError } from './base.ts';

export const OPERATORS: ReadonlySet<string> = new Set(['and', 'or', 'not', '(', ')']);

/** Bounds groups that each name another several times. */
const MAX_WORDS = 20_000;

/** A nodegroup as the words of a compound target that names no nodegroup: the form that Salt publishes. */
export function expandNodegroup(name: string, nodegroups: Dict): string[] {
  return groupWords(name, nodegroups, []);
}

/** The words of a compound target, with each `N@name` replaced by its definition: minions do not know nodegroups. */
export function expandCompound(target: Value, nodegroups: Dict): string[] {
  const words = splitWords(target);
  if (!words) throw new MalformedTarget(`A compound target must be text or a list, not ${typeName(target)}`);
  return expandWords(words, nodegroups, []);
}

/** An item of the list form is one word even if it holds spaces, as in `G@os:Red Hat`, unless it holds an operator. */
function splitWords(expression: Value): string[] | undefined {
  if (typeof expression === 'string') return expression.split(/\s+/).filter(Boolean);
  return sequenceItems(expression)?.flatMap((item) => {
    const words = splitWords(str(item)) ?? [];
    return words.some((word) => OPERATORS.has(word)) ? words : [str(item)];
  });
}

function expandWords(words: string[], nodegroups: Dict, trail: string[]): string[] {
  let count = 0;
  return words.flatMap((word) => {
    const expanded = /^N@./.test(word) ? ['(', ...groupWords(word.slice(2), nodegroups, trail), ')'] : [word];
    count += expanded.length;
    if (count > MAX_WORDS) throw new TargetError(`A target may expand to at most ${MAX_WORDS} words`);
    return expanded;
  });
}

function groupWords(name: string, nodegroups: Dict, trail: string[]): string[] {
  if (trail.includes(name)) {
    throw new MalformedTarget(`Nodegroup ${repr(name)} contains itself: ${[...trail, name].join(' -> ')}`);
  }
  const names = nodegroups.keys().map(str);
  const definition = nodegroups.values()[names.indexOf(name)];
  if (definition === undefined) {
    throw new MalformedTarget(`Nodegroup ${repr(name)} is not defined.${didYouMean(name, names)}`);
  }
  const words = splitWords(definition ?? '');
  if (!words) throw new MalformedTarget(`Nodegroup ${repr(name)} must be text or a list, not ${typeName(definition)}`);
  if (words.length === 0) return ['not', '*'];
  if (words.some((word) => OPERATORS.has(word) || /\*|^[A-Z]@/.test(word))) {
    return expandWords(words, nodegroups, [...trail, name]);
  }
  // Bare words are a list of ids, unless they look like a regular expression.
  const joined = words.join(',');
  return [/[()[\]{}\\?]/.test(joined) ? `E@${joined}` : `L@${joined}`];
}
