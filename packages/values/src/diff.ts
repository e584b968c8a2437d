/**
 * Unified diffs with the hunks that Python's difflib chooses. It repeatedly takes the longest common run, where other
 * tools look for the fewest edits, so their output differs.
 */

/** `a[aStart:aEnd]` and `b[bStart:bEnd]`. */
interface Span {
  readonly aStart: number;
  readonly aEnd: number;
  readonly bStart: number;
  readonly bEnd: number;
}

/** From this length on, a line that makes up over 1% of `b` cannot start a match. */
const POPULARITY_THRESHOLD = 200;

/** The lines of the diff. Only headers get a line break; the others keep what they came with. */
export function unifiedDiff(a: readonly string[], b: readonly string[], aName = '', bName = '', context = 3): string[] {
  const hunks = groupIntoHunks(editsBetween(a, b), context);
  if (hunks.length === 0) return [];
  return [`--- ${aName}\n`, `+++ ${bName}\n`, ...hunks.flatMap((edits) => formatHunk(a, b, edits, context))];
}

function indexLines(lines: readonly string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [index, line] of lines.entries()) {
    if (!places.get(line)?.push(index)) places.set(line, [index]);
  }
  if (lines.length < POPULARITY_THRESHOLD) return places;
  return new Map([...places].filter(([, indexes]) => indexes.length <= Math.floor(lines.length / 100) + 1));
}

/** The earliest of the longest runs that both sides of `within` share. */
function longestRun(a: readonly string[], b: readonly string[], places: Map<string, number[]>, within: Span): Span {
  let [aEnd, bEnd, size] = [within.aStart, within.bStart, 0];
  let previous = new Map<number, number>();
  for (let i = within.aStart; i < within.aEnd; i++) {
    const lengths = new Map<number, number>();
    for (const j of places.get(a[i] as string) ?? []) {
      if (j < within.bStart) continue;
      if (j >= within.bEnd) break;
      const length = (previous.get(j - 1) ?? 0) + 1;
      lengths.set(j, length);
      if (length > size) [aEnd, bEnd, size] = [i + 1, j + 1, length];
    }
    previous = lengths;
  }
  // Popular lines may still lengthen a run at either end.
  let [aStart, bStart] = [aEnd - size, bEnd - size];
  while (aStart > within.aStart && bStart > within.bStart && a[aStart - 1] === b[bStart - 1])
    [aStart, bStart] = [aStart - 1, bStart - 1];
  while (aEnd < within.aEnd && bEnd < within.bEnd && a[aEnd] === b[bEnd]) [aEnd, bEnd] = [aEnd + 1, bEnd + 1];
  return { aStart, aEnd, bStart, bEnd };
}

/** The spans that differ, in order. */
function editsBetween(a: readonly string[], b: readonly string[]): Span[] {
  const places = indexLines(b);
  const edits: Span[] = [];
  const pending: Span[] = [{ aStart: 0, aEnd: a.length, bStart: 0, bEnd: b.length }];
  for (let span = pending.pop(); span; span = pending.pop()) {
    const run = longestRun(a, b, places, span);
    if (run.aEnd > run.aStart) {
      pending.push({ ...span, aStart: run.aEnd, bStart: run.bEnd }, { ...span, aEnd: run.aStart, bEnd: run.bStart });
    } else if (span.aEnd > span.aStart || span.bEnd > span.bStart) {
      edits.push(span);
    }
  }
  return edits;
}

function groupIntoHunks(edits: readonly Span[], context: number): Span[][] {
  const hunks: Span[][] = [];
  for (const [index, edit] of edits.entries()) {
    const gap = edit.aStart - (edits[index - 1]?.aEnd ?? -Infinity);
    if (gap > 2 * context) hunks.push([]);
    hunks.at(-1)?.push(edit);
  }
  return hunks;
}

function formatHunk(a: readonly string[], b: readonly string[], edits: readonly Span[], context: number): string[] {
  const [first, last] = [edits[0] as Span, edits.at(-1) as Span];
  const before = Math.min(context, first.aStart);
  const after = Math.min(context, a.length - last.aEnd);
  const marked = (mark: string, lines: readonly string[], start: number, end: number): string[] =>
    lines.slice(start, end).map((line) => mark + line);
  return [
    `@@ -${range(first.aStart - before, last.aEnd + after)} +${range(first.bStart - before, last.bEnd + after)} @@\n`,
    ...marked(' ', a, first.aStart - before, first.aStart),
    ...edits.flatMap((edit, index) => [
      ...marked('-', a, edit.aStart, edit.aEnd),
      ...marked('+', b, edit.bStart, edit.bEnd),
      ...marked(' ', a, edit.aEnd, edits[index + 1]?.aStart ?? edit.aEnd + after),
    ]),
  ];
}

function range(start: number, end: number): string {
  if (end - start === 1) return String(end);
  return `${end === start ? start : start + 1},${end - start}`;
}
