import { Dict, repr, SourceError, str, textsAt, truthy, typeName, type Value } from '@brine/values';
import { checkOptions, type Serializer, serializationError } from './serializer.ts';

const OPTIONS = ['allow_no_value', 'delimiters', 'comment_prefixes', 'strict', 'interpolation'];
const DEFAULT = 'DEFAULT';
const MAX_REFERENCE_DEPTH = 10;
const MAX_REFERENCES = 100_000;
const REFERENCE = /%(?:%|\(([^)]+)\)s)/g;

interface Settings {
  readonly allowsNoValue: boolean;
  readonly delimiters: readonly string[];
  readonly commentPrefixes: readonly string[];
  readonly strict: boolean;
  readonly interpolates: boolean;
}

type Section = Map<string, string | null>;

/** INI files, as Python's `configparser` writes and reads them: names in lower case, and `%(name)s` references. */
export const configParserSerializer: Serializer = {
  serialize(value, options) {
    const settings = readSettings(options);
    if (!(value instanceof Dict)) {
      throw serializationError(`configparser can only serialize dictionaries, not <class '${typeName(value)}'>`);
    }
    const defaults = [...value].filter(([name, entries]) => name === DEFAULT && truthy(entries));
    const sections = [...defaults, ...[...value].filter(([name]) => name !== DEFAULT)];
    return sections.map(([name, entries]) => writeSection(str(name), entries, settings)).join('');
  },

  deserialize(text, options, file = '<configparser>') {
    const settings = readSettings(options);
    const sections = new Reader(settings, file).read(text);
    const result = new Dict();
    for (const [name, own] of sections) {
      const entries: Section = new Map([...(sections.get(DEFAULT) ?? []), ...own]);
      if (name !== DEFAULT) result.set(name, new Dict(settings.interpolates ? interpolated(entries) : entries));
    }
    return result;
  },
};

function readSettings(options: Dict): Settings {
  checkOptions('configparser', options, OPTIONS);
  return {
    allowsNoValue: truthy(options.get('allow_no_value')),
    delimiters: options.has('delimiters') ? textsAt(options, 'delimiters') : ['=', ':'],
    commentPrefixes: options.has('comment_prefixes') ? textsAt(options, 'comment_prefixes') : ['#', ';'],
    strict: !options.has('strict') || truthy(options.get('strict')),
    interpolates: options.get('interpolation') !== null,
  };
}

function writeSection(name: string, entries: Value, { allowsNoValue, delimiters, interpolates }: Settings): string {
  if (!(entries instanceof Dict)) throw serializationError(`The section '${name}' must be a dictionary`);
  const byName = new Map(Array.from(entries, ([key, item]) => [str(key).toLowerCase(), item]));
  const lines = Array.from(byName, ([key, item]) => {
    if (item === null && !allowsNoValue) throw serializationError('option values must be strings');
    if (interpolates) checkPercents(key, str(item));
    return item === null ? `${key}\n` : `${key} ${delimiters[0]} ${str(item).replaceAll('\n', '\n\t')}\n`;
  });
  return `[${name}]\n${lines.join('')}\n`;
}

function checkPercents(key: string, text: string): void {
  if (!text.replace(REFERENCE, '').includes('%')) return;
  throw serializationError(`invalid interpolation syntax in the value of ${repr(key)}: write % as %%`);
}

function interpolated(entries: Section): Section {
  let references = 0;
  const expand = (key: string, depth: number): string => {
    const text = entries.get(key);
    if (typeof text !== 'string') throw serializationError(`Bad value substitution: there is no option ${repr(key)}`);
    if (depth > MAX_REFERENCE_DEPTH || (depth > 0 && ++references > MAX_REFERENCES)) {
      throw serializationError(`Bad value substitution: references to ${repr(key)} are circular or too many`);
    }
    checkPercents(key, text);
    return text.replace(REFERENCE, (_, name?: string) => (name ? expand(name.toLowerCase(), depth + 1) : '%'));
  };
  return new Map(Array.from(entries, ([key, text]) => [key, text && expand(key, 0)]));
}

class Reader {
  private readonly settings: Settings;
  private readonly file: string;
  private readonly sections = new Map<string, Section>();
  private section: Section | undefined;
  /** The option that a deeper line would continue. */
  private open: { key: string; indent: number; blankLines: number } | undefined;
  private line = 0;

  constructor(settings: Settings, file: string) {
    this.settings = settings;
    this.file = file;
  }

  read(text: string): Map<string, Section> {
    for (const line of text.split('\n')) {
      this.line++;
      const content = line.trim();
      if (this.settings.commentPrefixes.some((prefix) => content.startsWith(prefix))) continue;
      if (content !== '') this.readLine(content, line.search(/\S/));
      else if (this.open) this.open.blankLines++;
    }
    return this.sections;
  }

  private readLine(content: string, indent: number): void {
    const { open, section } = this;
    if (open && section && indent > open.indent) {
      section.set(open.key, (section.get(open.key) ?? '') + '\n'.repeat(open.blankLines + 1) + content);
      open.blankLines = 0;
      return;
    }
    const header = /^\[(.+)\]/.exec(content)?.[1];
    if (header === undefined) {
      this.open = { key: this.readOption(content), indent, blankLines: 0 };
      return;
    }
    if (this.settings.strict && header !== DEFAULT && this.sections.has(header))
      this.fail(`section '${header}' already exists`);
    this.section = this.sections.get(header) ?? new Map();
    this.sections.set(header, this.section);
    this.open = undefined;
  }

  private readOption(content: string): string {
    const section = this.section ?? this.fail('File contains no section headers');
    const [delimiter] = this.settings.delimiters
      .filter((candidate) => content.includes(candidate))
      .sort((a, b) => content.indexOf(a) - content.indexOf(b));
    const end = delimiter === undefined ? content.length : content.indexOf(delimiter);
    const key = content.slice(0, end).trim().toLowerCase();
    if (key === '' || (delimiter === undefined && !this.settings.allowsNoValue))
      this.fail('expected a name and a value');
    if (this.settings.strict && section.has(key)) this.fail(`option '${key}' already exists`);
    section.set(key, delimiter === undefined ? null : content.slice(end + delimiter.length).trim());
    return key;
  }

  private fail(reason: string): never {
    throw new SourceError(reason, { file: this.file, line: this.line, column: 1 });
  }
}
