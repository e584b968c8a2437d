/** Python's `fnmatch.fnmatchcase`: `*`, `?`, `[seq]` and `[!seq]`; slashes and dots are ordinary characters. */
export function fnmatch(text: string, pattern: string): boolean {
  return compileGlob(pattern)(text);
}

export function hasGlob(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

type Step = 'star' | ((char: string) => boolean);

/** Compiles a glob once for many names. Matching never backtracks past one star, so no pattern can stall it. */
export function compileGlob(pattern: string): (text: string) => boolean {
  if (!hasGlob(pattern)) return (text) => text === pattern;
  if (pattern === '*') return () => true;
  const steps = parseGlob([...pattern]);
  return (text) => matchSteps(steps, [...text]);
}

function parseGlob(chars: string[]): Step[] {
  const steps: Step[] = [];
  const lastClose = chars.lastIndexOf(']');
  for (let index = 0; index < chars.length; index++) {
    const char = chars[index];
    // A `]` that comes first in a class is a member of it.
    const close =
      char === '[' && index < lastClose ? chars.indexOf(']', index + (chars[index + 1] === '!' ? 3 : 2)) : -1;
    if (close >= 0) {
      steps.push(parseClass(chars.slice(index + 1, close)));
      index = close;
    } else if (char === '*') steps.push('star');
    else steps.push((candidate) => char === '?' || candidate === char);
  }
  return steps;
}

function parseClass(chars: string[]): Step {
  const negated = chars[0] === '!';
  const codes = chars.slice(negated ? 1 : 0).map((char) => char.codePointAt(0) as number);
  const ranges: [number, number][] = [];
  for (let index = 0; index < codes.length; index++) {
    const low = codes[index] as number;
    if (codes[index + 1] === 0x2d && index + 2 < codes.length) index += 2;
    ranges.push([low, codes[index] as number]);
  }
  return (char) => {
    const code = char.codePointAt(0) as number;
    return ranges.some(([low, high]) => code >= low && code <= high) !== negated;
  };
}

function matchSteps(steps: Step[], chars: string[]): boolean {
  let step = 0;
  let lastStar = -1;
  let starEnd = 0;
  for (let at = 0; at < chars.length; ) {
    const current = steps[step];
    if (current === 'star') {
      lastStar = step++;
      starEnd = at;
    } else if (current?.(chars[at] as string)) {
      step++;
      at++;
    } else if (lastStar >= 0) {
      step = lastStar + 1;
      at = ++starEnd;
    } else return false;
  }
  return steps.slice(step).every((rest) => rest === 'star');
}
