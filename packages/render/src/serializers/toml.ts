import {
  DateTime,
  Dict,
  Float,
  int,
  isInt,
  PyObject,
  repr,
  SourceError,
  sequenceItems,
  str,
  type Value,
} from '@brine/values';
import { checkOptions, type Serializer, serializationError } from './serializer.ts';

const MAX_PATH_LENGTH = 4096;

export const tomlSerializer: Serializer = {
  serialize(value, options) {
    checkOptions('TOML', options, []);
    if (!(value instanceof Dict)) throw serializationError('TOML can only serialize dictionaries');
    return writeDocument({ path: '', entries: value });
  },

  deserialize(text, options, file = '<toml>') {
    checkOptions('TOML', options, []);
    return parseToml(text, file);
  },
};

export function parseToml(text: string, file: string): Value {
  const { parse, TomlError }: typeof import('smol-toml') = require('smol-toml');
  try {
    return fromToml(parse(text, { integersAsBigInt: true }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the text, which may be secret.
    throw new SourceError(error.message.split('\n', 1).join(), { file, line: error.line, column: error.column }, text);
  }
}

function fromToml(parsed: unknown): Value {
  if (typeof parsed === 'bigint') return int(parsed);
  if (typeof parsed === 'number') return new Float(parsed);
  if (typeof parsed === 'string' || typeof parsed === 'boolean') return parsed;
  if (parsed instanceof Date) return new TomlMoment(parsed.toISOString().replace('.000', ''));
  if (Array.isArray(parsed)) return parsed.map(fromToml);
  return new Dict(Object.entries(parsed as object).map(([key, item]) => [key, fromToml(item)]));
}

/** A date or a time. It acts as its text, but is written back to TOML without quotes. */
class TomlMoment extends PyObject {
  readonly typeName = 'datetime';
  private readonly text: string;

  constructor(text: string) {
    super();
    this.text = text;
  }

  repr(): string {
    return this.text;
  }
  override plain(): string {
    return this.text;
  }
  override equals(other: Value): boolean {
    return other instanceof TomlMoment && other.text === this.text;
  }
}

// The layout is that of Python's `toml` package, which Salt uses, so that a file does not change on migration.

interface Table {
  readonly path: string;
  readonly entries: Dict;
}

function writeDocument(root: Table): string {
  let text = writeBody(root);
  for (const table of tablesBelow(root)) {
    const body = writeBody(table);
    if (body === '' && subtables(table).length > 0) continue;
    text += `${text === '' || text.endsWith('\n\n') ? '' : '\n'}[${table.path}]\n${body}`;
  }
  return text;
}

/** Level by level. */
function tablesBelow(table: Table): Table[] {
  const tables = subtables(table);
  for (const parent of tables) {
    if (parent.path.length > MAX_PATH_LENGTH) throw serializationError('Circular reference detected');
    tables.push(...subtables(parent));
  }
  return tables;
}

function subtables({ path, entries }: Table): Table[] {
  return [...entries].flatMap(([key, item]) =>
    item instanceof Dict ? { path: pathTo(path, key), entries: item } : [],
  );
}

function pathTo(path: string, key: Value): string {
  return (path && `${path}.`) + (/^[\w-]+$/.test(str(key)) ? str(key) : writeValue(str(key)));
}

/** A table's plain values, and then its arrays of tables. TOML has no null, so None is left out. */
function writeBody({ path, entries }: Table): string {
  let [values, arrays] = ['', ''];
  for (const [key, item] of entries) {
    if (Array.isArray(item) && item.length > 0 && item.every((member) => member instanceof Dict)) {
      for (const member of item) arrays += writeArrayMember({ path: pathTo(path, key), entries: member });
    } else if (item !== null && !(item instanceof Dict)) values += `${pathTo('', key)} = ${writeValue(item)}\n`;
  }
  return values + arrays;
}

function writeArrayMember(table: Table): string {
  const body = writeBody(table);
  const nested = tablesBelow(table).map((inner) => {
    const innerBody = writeBody(inner);
    return innerBody && `[${inner.path}]\n${innerBody}`;
  });
  return `[[${table.path}]]\n${body.startsWith('[') ? `\n${body}` : `${body}\n`}${nested.join('')}`;
}

function writeValue(value: Value): string {
  if (typeof value === 'boolean' || isInt(value)) return String(value);
  if (value instanceof Float) return repr(value).replace(/e([-+])0/, 'e$1');
  if (value instanceof DateTime || value instanceof TomlMoment) return str(value.plain());
  if (value instanceof Dict) {
    return `{ ${Array.from(value, ([key, item]) => `${pathTo('', key)} = ${writeValue(item)}`).join(', ')} }`;
  }
  const items = sequenceItems(value);
  if (items) return `[${items.map((item) => ` ${writeValue(item)},`).join('')}]`;
  const escapes: Record<string, string> = { "\\'": "'", '"': '\\"', '\\x': '\\u00' };
  return `"${repr(str(value))
    .slice(1, -1)
    .replace(/\\.|"/g, (found) => escapes[found] ?? found)}"`;
}
