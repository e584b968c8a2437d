import { Dict, Float, int, type Value } from './model.ts';
import { TextPositions } from './text-positions.ts';

const MAX_DEPTH = 1000;
const MAX_DIGITS = 4300;
const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const WORDS: readonly (readonly [string, Value])[] = [
  ['true', true],
  ['false', false],
  ['null', null],
  ['NaN', new Float(Number.NaN)],
  ['Infinity', new Float(Number.POSITIVE_INFINITY)],
  ['-Infinity', new Float(Number.NEGATIVE_INFINITY)],
];

/** Python's `json.loads`, except that a byte order mark is allowed. Throws SourceError. */
export function parseJson(text: string, file = '<json>'): Value {
  return new JsonParser(text.startsWith('\ufeff') ? text.slice(1) : text, file).document();
}

class JsonParser {
  private readonly text: string;
  private readonly positions: TextPositions;
  private offset = 0;

  constructor(text: string, file: string) {
    this.text = text;
    this.positions = new TextPositions(text, file);
  }

  document(): Value {
    const value = this.value(0);
    if (this.peek() !== undefined) this.fail('unexpected text after the JSON value');
    return value;
  }

  private fail(reason: string, offset = this.offset): never {
    throw this.positions.error(reason, offset);
  }

  /** Skips white space and gives the next character. */
  private peek(): string | undefined {
    let char = this.text[this.offset];
    while (char === ' ' || char === '\n' || char === '\t' || char === '\r') char = this.text[++this.offset];
    return char;
  }

  private accept(char: string): boolean {
    if (this.peek() !== char) return false;
    this.offset++;
    return true;
  }

  private value(depth: number): Value {
    const char = this.peek();
    if (char === '"') return this.string();
    if (char !== '{' && char !== '[') return this.number() ?? this.word();
    if (depth >= MAX_DEPTH) this.fail(`JSON is nested more than ${MAX_DEPTH} levels deep`);
    this.offset++;
    return char === '{' ? this.object(depth + 1) : this.array(depth + 1);
  }

  private object(depth: number): Dict {
    const result = new Dict();
    if (this.accept('}')) return result;
    do {
      if (this.peek() !== '"') this.fail('expected a key in double quotes');
      const key = this.string();
      if (!this.accept(':')) this.fail("expected ':' after the key");
      result.set(key, this.value(depth));
    } while (this.accept(','));
    if (!this.accept('}')) this.fail("expected ',' or '}'");
    return result;
  }

  private array(depth: number): Value[] {
    const result: Value[] = [];
    if (this.accept(']')) return result;
    do result.push(this.value(depth));
    while (this.accept(','));
    if (!this.accept(']')) this.fail("expected ',' or ']'");
    return result;
  }

  private string(): string {
    const { text, offset: start } = this;
    let escaped = false;
    let end = start + 1;
    for (let code = text.charCodeAt(end); code !== 0x22; code = text.charCodeAt(end)) {
      if (end >= text.length) this.fail('this string is never closed', start);
      if (code < 0x20) this.fail('a line break or control character in a string must be escaped', end);
      if (code === 0x5c) {
        ESCAPE.lastIndex = end;
        if (!ESCAPE.test(text)) this.fail('unknown escape in a string', end);
        escaped = true;
        end = ESCAPE.lastIndex;
      } else end++;
    }
    this.offset = end + 1;
    return escaped ? JSON.parse(text.slice(start, end + 1)) : text.slice(start + 1, end);
  }

  private number(): Value | undefined {
    NUMBER.lastIndex = this.offset;
    const match = NUMBER.exec(this.text);
    if (!match) return undefined;
    const [digits, fraction, exponent] = match;
    const isFloat = fraction !== undefined || exponent !== undefined;
    if (!isFloat && digits.length > MAX_DIGITS) this.fail(`this integer has more than ${MAX_DIGITS} digits`);
    this.offset += digits.length;
    if (isFloat) return new Float(Number(digits));
    return digits.length < 16 ? Number(digits) || 0 : int(BigInt(digits));
  }

  private word(): Value {
    const [word, value] =
      WORDS.find(([spelling]) => this.text.startsWith(spelling, this.offset)) ?? this.fail('expected a JSON value');
    this.offset += word.length;
    return value;
  }
}
