import { formatValue } from './format-spec.ts';
import { codePoints, convertToText } from './format-text.ts';
import { Dict, PyError, sequenceItems, typeName, type Value } from './model.ts';
import { repr } from './repr.ts';

/** How `{0.name}` and `{0[key]}` look into a value, and how a field becomes text. */
export interface FieldAccess {
  attribute(value: Value, name: string): Value;
  item(value: Value, key: string | number): Value;
  format(value: Value, spec: string): string;
}

const PLAIN_ACCESS: FieldAccess = {
  attribute(value, name) {
    throw new PyError('AttributeError', `'${typeName(value)}' object has no attribute '${name}'`);
  },
  item(value, key) {
    const items = typeof value === 'string' ? codePoints(value) : sequenceItems(value);
    const found = value instanceof Dict ? value.get(key) : typeof key === 'number' ? items?.[key] : undefined;
    if (found !== undefined) return found;
    if (value instanceof Dict) throw new PyError('KeyError', repr(key));
    throw new PyError(items ? 'IndexError' : 'TypeError', `'${typeName(value)}' object has no item ${repr(key)}`);
  },
  format: formatValue,
};

/** Python's `template.format(*args, **kwargs)`. */
export function braceFormat(
  template: string,
  args: readonly Value[],
  kwargs: Dict = new Dict(),
  access: FieldAccess = PLAIN_ACCESS,
): string {
  return new Formatter(args, kwargs, access).expand(template, 0);
}

function malformed(message: string): never {
  throw new PyError('ValueError', message);
}

const FIELD_NAME = /(?:[^[{}:!]|\[[^\]]*\]?)*/y;
const ACCESSOR = /\.([^.[]+)|\[([^\]]+)\]/y;
const DIGITS = /^\d+$/;

class Formatter {
  private readonly args: readonly Value[];
  private readonly kwargs: Dict;
  private readonly access: FieldAccess;
  private nextIndex = 0;
  private numberedByHand = false;

  constructor(args: readonly Value[], kwargs: Dict, access: FieldAccess) {
    this.args = args;
    this.kwargs = kwargs;
    this.access = access;
  }

  expand(template: string, depth: number): string {
    if (depth > 2) malformed('Max string recursion exceeded');
    let result = '';
    let start = 0;
    for (let index = 0; index < template.length; index++) {
      const char = template[index];
      if (char !== '{' && char !== '}') continue;
      result += template.slice(start, index);
      if (template[index + 1] === char) {
        result += template[++index];
      } else {
        if (char === '}' || index + 1 === template.length) malformed(`Single '${char}' encountered in format string`);
        const { name, conversion, spec, end } = readField(template, index + 1);
        const value = this.lookUp(name);
        const converted = conversion === undefined ? value : convertToText(value, conversion);
        result += this.access.format(converted, this.expand(spec, depth + 1));
        index = end;
      }
      start = index + 1;
    }
    return result + template.slice(start);
  }

  private lookUp(name: string): Value {
    const first = name.split(/[.[]/, 1)[0] as string;
    let value = this.argument(first);
    for (let position = first.length; position < name.length; ) {
      ACCESSOR.lastIndex = position;
      const [whole, attribute, key = ''] = ACCESSOR.exec(name) ?? malformed(`Invalid field '${name}' in format string`);
      position += whole.length;
      value = attribute
        ? this.access.attribute(value, attribute)
        : this.access.item(value, DIGITS.test(key) ? Number(key) : key);
    }
    return value;
  }

  private argument(name: string): Value {
    if (name !== '' && !DIGITS.test(name)) {
      const value = this.kwargs.get(name);
      if (value === undefined) throw new PyError('KeyError', repr(name));
      return value;
    }
    if (name === '' ? this.numberedByHand : this.nextIndex > 0) {
      malformed('cannot switch from manual field specification to automatic field numbering');
    }
    this.numberedByHand = name !== '';
    const index = name === '' ? this.nextIndex++ : Number(name);
    const value = this.args[index];
    if (value !== undefined) return value;
    throw new PyError('IndexError', `Replacement index ${index} out of range for positional args tuple`);
  }
}

/** Reads `name!conversion:spec}`; `end` is the index of the closing brace. */
function readField(template: string, start: number): { name: string; conversion?: string; spec: string; end: number } {
  FIELD_NAME.lastIndex = start;
  const [name] = FIELD_NAME.exec(template) as RegExpExecArray;
  let end = start + name.length;
  if (template[end] === '{') malformed("unexpected '{' in field name");
  const conversion = template[end] === '!' ? template[end + 1] : undefined;
  if (template[end] === '!') end += 2;
  if (end >= template.length) malformed("expected '}' before end of string");
  if (template[end] === '}') return { name, conversion, spec: '', end };
  if (template[end] !== ':') malformed("expected ':' after conversion specifier");
  const specStart = end + 1;
  for (let depth = 1; depth > 0; ) {
    if (++end >= template.length) malformed("unmatched '{' in format spec");
    if (template[end] === '{') depth++;
    if (template[end] === '}') depth--;
  }
  return { name, conversion, spec: template.slice(specStart, end), end };
}
