import { type CharSet, CONTROL_ESCAPES, type CodeRange, OCTAL_DIGITS, type RegexScanner } from './regex-syntax.ts';

const HEX_LENGTHS: Readonly<Record<string, number>> = { x: 2, u: 4, U: 8 };

export function literal(code: number, flags: number): CharSet {
  return { type: 'set', negated: false, ranges: [[code, code]], classes: [], flags };
}

/** What a token that was just read stands for: a code point, or the letter of a class such as `\d`. */
export function readCharacter(scanner: RegexScanner, token: string): number | string {
  if (token[0] !== '\\') return token.codePointAt(0) as number;
  const letter = token.slice(1);
  const start = scanner.at - 2;
  if ('dDsSwW'.includes(letter)) return letter;
  if (OCTAL_DIGITS.includes(letter)) return scanner.octal(letter + scanner.take(OCTAL_DIGITS, 2), start);
  const length = HEX_LENGTHS[letter];
  if (length !== undefined) {
    const digits = scanner.take('0123456789abcdefABCDEF', length);
    if (digits.length < length) throw scanner.error(`incomplete escape ${token}${digits}`, start);
    const code = Number.parseInt(digits, 16);
    if (code > 0x10ffff) throw scanner.error(`bad escape ${token}${digits}`, start);
    return code;
  }
  if (letter === 'N') throw scanner.error('\\N{name} is not supported: write the character or its \\u code', start);
  const control = CONTROL_ESCAPES[letter];
  if (control === undefined && /[a-zA-Z89]/.test(letter)) throw scanner.error(`bad escape ${token}`, start);
  return control ?? (letter.codePointAt(0) as number);
}

/** Reads a set, after its `[`. */
export function readSet(scanner: RegexScanner, flags: number): CharSet {
  const start = scanner.at - 1;
  const next = (): string => scanner.need('unterminated character set', start);
  const negated = scanner.eat('^');
  const ranges: CodeRange[] = [];
  const classes: string[] = [];
  // A `]` that comes first is a member.
  for (let token = next(); token !== ']' || ranges.length + classes.length === 0; token = next()) {
    const low = readCharacter(scanner, token);
    const dash = scanner.eat('-');
    if (dash && scanner.peek() !== ']') {
      const last = next();
      const high = readCharacter(scanner, last);
      if (typeof low === 'string' || typeof high === 'string' || high < low) {
        const range = `${token}-${last}`;
        throw scanner.error(`bad character range ${range}`, scanner.at - [...range].length);
      }
      ranges.push([low, high]);
      continue;
    }
    if (typeof low === 'string') classes.push(low);
    else ranges.push([low, low]);
    if (dash) ranges.push([0x2d, 0x2d]);
  }
  return { type: 'set', negated, ranges, classes, flags };
}
