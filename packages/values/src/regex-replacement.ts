import { PyError } from './model.ts';
import type { ParsedRegex } from './regex-parse.ts';
import { CONTROL_ESCAPES, isGroupName, OCTAL_DIGITS, RegexScanner } from './regex-syntax.ts';
import { repr } from './repr.ts';

/** Literal text, and the numbers of groups to insert. */
export type Replacement = readonly (string | number)[];

/** Parses the second argument of `re.sub`: `\1`, `\g<name>`, `\n` and so on. */
export function parseReplacement(template: string, regex: ParsedRegex): Replacement {
  if (!template.includes('\\')) return [template];
  const scanner = new RegexScanner(template);
  const parts: (string | number)[] = [];
  for (let token = scanner.next(); token !== undefined; token = scanner.next()) {
    const start = scanner.at - 2;
    const part = token[0] === '\\' ? readEscape(scanner, token.slice(1), regex) : token;
    if (typeof part === 'number' && part > regex.groupCount) {
      throw scanner.error(`invalid group reference ${part}`, start + (token === '\\g' ? 3 : 1));
    }
    const last = parts.at(-1);
    if (typeof part === 'string' && typeof last === 'string') parts[parts.length - 1] = last + part;
    else parts.push(part);
  }
  return parts;
}

function readEscape(scanner: RegexScanner, letter: string, regex: ParsedRegex): string | number {
  const start = scanner.at - 2;
  if (letter === 'g') return readGroup(scanner, regex);
  if (letter === '0') return String.fromCharCode(scanner.octal(letter + scanner.take(OCTAL_DIGITS, 2), start));
  if (/[1-9]/.test(letter)) {
    const found = scanner.numberedEscape(letter, start);
    return 'code' in found ? String.fromCharCode(found.code) : found.group;
  }
  const control = CONTROL_ESCAPES[letter];
  if (control !== undefined) return String.fromCharCode(control);
  if (/[a-zA-Z]/.test(letter)) throw scanner.error(`bad escape \\${letter}`, start);
  return letter === '\\' ? letter : `\\${letter}`;
}

function readGroup(scanner: RegexScanner, regex: ParsedRegex): number {
  if (!scanner.eat('<')) throw scanner.error('missing <', scanner.at);
  const start = scanner.at;
  const name = scanner.groupName('>');
  if (/^\d+$/.test(name)) return Number(name);
  if (!isGroupName(name)) throw scanner.error(`bad character in group name ${repr(name)}`, start);
  const group = regex.groupNames.get(name);
  if (group === undefined) throw new PyError('IndexError', `unknown group name ${repr(name)}`);
  return group;
}
