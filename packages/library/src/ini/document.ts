import { readFileSync } from 'node:fs';
import { unlessMissing } from '@brine/host';
import { InvocationError } from '@brine/plugin';
import { Dict, dict, str, type Value } from '@brine/values';
import { decodeText, encodeText } from '../file/encodings.ts';
import { attempt } from '../file/errors.ts';
import { rewriteFile } from '../file/write.ts';

/** An option, or without a key a line that is kept as it is. Either includes its continuation lines. */
interface Entry {
  readonly key?: string;
  text: string;
}

const literally = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

export function change(before: Value, after: Value): Dict {
  return dict({ before, after });
}

export class Section {
  private entries: Entry[] = [];
  private readonly optionLine: RegExp;

  constructor(separator: string) {
    this.optionLine = new RegExp(`^(\\s*)(.+?)\\s*${literally(separator)}\\s*(.*)$`);
  }

  read(lines: readonly string[]): void {
    const width = (indent = ''): number => indent.replaceAll('\t', '    ').length;
    let indent = 0;
    for (const line of lines) {
      const isComment = /^\s*[#;]/.test(line);
      const previous = this.entries.at(-1);
      const [, space, key, value = ''] = this.optionLine.exec(line) ?? [];
      if (!isComment && previous && width(/^\s*/.exec(line)?.[0]) > indent) previous.text += `\n${line}`;
      else if (isComment || key === undefined) this.entries.push({ text: line });
      else {
        indent = width(space);
        this.add(key, value);
      }
    }
  }

  /** Of a key that is repeated, the last value counts. */
  options(): Dict {
    return new Dict(this.entries.flatMap(({ key, text }) => (key === undefined ? [] : [[key, text] as const])));
  }

  get(key: string): string | undefined {
    return this.entries.findLast((entry) => entry.key === key)?.text;
  }

  /** Gives the change, if there is one. */
  set(key: string, text: string): Dict | undefined {
    const before = this.get(key);
    if (before === text) return undefined;
    const first = this.entries.find((entry) => entry.key === key);
    this.entries = this.entries.filter((entry) => entry === first || entry.key !== key);
    if (first) first.text = text;
    else this.add(key, text);
    return change(before ?? null, text);
  }

  remove(key: string): string | undefined {
    const value = this.get(key);
    this.entries = this.entries.filter((entry) => entry.key !== key);
    return value;
  }

  format(joint: string): string {
    return this.entries.map(({ key, text }) => `${key === undefined ? '' : key + joint}${text}\n`).join('');
  }

  /** A new option takes the place of a commented-out line that has its key. */
  private add(key: string, text: string): void {
    const isPlaceholder = (entry: Entry): boolean =>
      entry.key === undefined &&
      /^#/.test(entry.text) &&
      this.optionLine.exec(entry.text.replace(/^#+/, ''))?.[2] === key;
    const place = this.get(key) === undefined ? this.entries.findIndex(isPlaceholder) : -1;
    this.entries.splice(place < 0 ? this.entries.length : place, 1, { key, text });
  }
}

export interface Dialect {
  readonly separator: string;
  readonly encoding: string | null;
  readonly no_spaces?: boolean;
}

/** An INI file in memory. Saving it gives Salt's layout, so that neither program reformats the other's work. */
export class IniFile {
  /** The options above the first section. */
  readonly top: Section;
  readonly sections = new Map<string, Section>();
  private readonly path: string;
  private readonly separator: string;
  private readonly joint: string;
  private readonly encoding: string;

  /** A missing file reads as empty. */
  constructor(path: string, { separator, encoding, no_spaces }: Dialect) {
    if (separator === '') throw new InvocationError('The separator cannot be empty');
    const bare = separator.trim();
    this.path = path;
    this.encoding = encoding ?? 'utf-8';
    this.separator = (no_spaces && bare) || separator;
    this.joint = bare === '' ? separator.replace(/^ +$/, ' ') : no_spaces ? bare : ` ${bare} `;
    this.top = new Section(this.separator);
    const text = attempt(`Unable to open file '${path}'. Exception`, () =>
      decodeText(unlessMissing(() => readFileSync(path)) ?? Buffer.alloc(0), this.encoding),
    );
    const [head = '', ...rest] = text.replace(/\r\n?/g, '\n').split(/^\s*\[(.+?)\]\s*$/m);
    const linesIn = (body = ''): string[] => (/^\n*$/.test(body) ? [] : body.replace(/^\n+|\n+$/g, '').split('\n'));
    this.top.read(linesIn(head));
    for (let at = 0; at < rest.length; at += 2) this.open(rest[at] ?? '').read(linesIn(rest[at + 1]));
  }

  /** The named section, if it exists; for no name, the top. */
  section(name: Value): Section | undefined {
    return name === null || name === '' ? this.top : this.sections.get(str(name));
  }

  /** Sets top-level options and the options of sections, and gives what changed. */
  update(wanted: Dict): Dict {
    const changes = new Dict();
    for (const [key, value] of wanted) {
      const name = requireName(key);
      const made = value instanceof Dict ? this.updateSection(name, value) : this.top.set(name, str(value));
      if (made?.size) changes.set(name, made);
    }
    return changes;
  }

  content(): Buffer {
    const sections = [...this.sections].map(([name, section]) => `\n[${name}]\n${section.format(this.joint)}`);
    const text = (this.top.format(this.joint) + sections.join('')).replace(/^\n/, '');
    return encodeText(text, this.encoding);
  }

  save(): void {
    attempt(`Unable to write file '${this.path}'. Exception`, () => rewriteFile(this.path, this.content()));
  }

  private updateSection(name: string, options: Dict): Dict {
    const isNew = !this.sections.has(name);
    const section = this.open(name);
    const changes = new Dict();
    for (const [key, value] of options) {
      if (value instanceof Dict) throw new InvocationError(`Option '${str(key)}' of section '${name}' is a dictionary`);
      const made = section.set(requireName(key), str(value));
      if (made) changes.set(str(key), made);
    }
    return isNew ? change(null, section.options()) : changes;
  }

  private open(name: string): Section {
    const section = this.sections.get(name) ?? new Section(this.separator);
    this.sections.set(name, section);
    return section;
  }
}

function requireName(key: Value): string {
  const name = str(key);
  if (/^$|[\r\n]/.test(name)) throw new InvocationError('The name of a section or option must be one line of text');
  return name;
}
