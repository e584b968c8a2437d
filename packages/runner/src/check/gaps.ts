import { compileGlob, hasGlob, toBytes } from '@brine/values';
import type { Gap } from './state-overseer.ts';

const BRINGS_MORE = /^\s*include\s*:|\{%[-+]?\s*(?:include|extends|call)\b|^#!.*(?:py|json|stateconf)/m;
const EXPRESSION = /\{\{.*?(?:\}\}|$)/g;

/** The patterns of the IDs and names that a line of a template may print. */
function patternsIn(line: string): string[] {
  const text = line.replace(/\{%.*?%\}/g, '').replace(EXPRESSION, '*');
  const [, dash, key = '', value] = /^\s*(- +)?(.*?)(?::(?:\s+(.*))?)?\s*$/.exec(text) ?? [];
  const isArgument = value !== undefined && !key.includes('*') && (dash !== undefined || /^\s/.test(text));
  const parts = isArgument ? (/^names?$/.test(key) ? [value] : []) : [key];
  return parts.map((part) => (/^[[{]/.test(part) ? '*' : part.replace(/\s+#.*|["']/g, '').replace(/[[\]]/g, '?')));
}

function hasWord(text: string, word: string): boolean {
  const parts = text.split(word);
  return parts.slice(1).some((after, index) => !/\w/.test((parts[index] ?? '').slice(-1) + after.charAt(0)));
}

/** Whether a file whose states are not all known may have one with this ID, name or SLS. Its text decides. */
export function mayDeclare({ request, outcome }: Gap, target: string): boolean {
  const text = toBytes(request.source).toString();
  const isFollowed = outcome.value !== undefined && outcome.doubt === undefined;
  if (!request.sls || request.sls === target || hasGlob(target)) return true;
  if (!isFollowed && (hasWord(text, target) || BRINGS_MORE.test(text))) return true;
  // A `#jinja2:` line is not counted in these positions.
  const shift = /^#jinja2:/m.test(text) ? [0, 1] : [0];
  const lines = isFollowed
    ? outcome.printed.flatMap(({ position }) => shift.map((more) => (position?.line ?? 0) + more))
    : undefined;
  return text
    .split('\n')
    .filter((line, index) => line.includes('{{') && (lines?.includes(index + 1) ?? true))
    .some((line) => patternsIn(line).some((pattern) => compileGlob(pattern)(target)));
}

/** Whether it may extend or exclude the state with this ID. */
export function mayAlter(gap: Gap, id: string): boolean {
  const text = toBytes(gap.request.source).toString();
  const isFollowed = gap.outcome.value !== undefined && gap.outcome.doubt === undefined;
  return !isFollowed && (/^exclude\s*:/m.test(text) || (/^extend\s*:/m.test(text) && mayDeclare(gap, id)));
}
