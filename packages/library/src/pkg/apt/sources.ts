// apt's two formats for sources, as sources.list(5) gives them. What is not changed is written back as it was read.
import { join } from 'node:path';
import { listDirIfExists, readTextIfExists } from '@brine/host';
import { compareText } from '@brine/values';
import { isFile } from '../../file/paths.ts';

export const MAIN_LIST = '/etc/apt/sources.list';
export const PARTS_FOLDER = '/etc/apt/sources.list.d';

/** The fields of which a deb822 paragraph may have several. It stands for every combination of them. */
export const AXES = ['types', 'uris', 'suites'] as const;

export interface Source extends Readonly<Record<(typeof AXES)[number], readonly string[]>> {
  readonly comps: readonly string[];
  readonly disabled: boolean;
  /** By their one-line names, such as `arch`. Lists have commas. */
  readonly options: ReadonlyMap<string, string>;
  /** What follows `#` at the end of a line, or the comment lines above a paragraph. */
  readonly comment: string;
}

/** A line or a paragraph, with the blank lines after it. */
export interface Piece {
  readonly text: string;
  readonly source?: Source | undefined;
}

export interface SourcesFile {
  readonly path: string;
  readonly pieces: readonly Piece[];
}

export const isDeb822 = (path: string): boolean => path.endsWith('.sources');
const words = (text = ''): string[] => text.match(/\S+/g) ?? [];

const ONE_LINE =
  /^\s*(#?)\s*(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?(cdrom:\[[^\]]*\]\S*|[^\s#[]+:[^\s#]+)\s+([^\s#]+)([^#]*)(?:#(.*))?$/;

export function parseLine(line: string): Source | undefined {
  const [, hash, type, options, uri = '', suite = '', comps, comment = ''] = ONE_LINE.exec(line.trimEnd()) ?? [];
  if (!type) return undefined;
  const pairs = words(options).map((option) => [option.replace(/=.*/, ''), option.replace(/^[^=]*=?/, '')] as const);
  const lists = { types: [type], uris: [uri], suites: [suite], comps: words(comps) };
  return { ...lists, disabled: hash === '#', options: new Map(pairs), comment };
}

export function formatLine({ disabled, types, options, uris, suites, comps, comment }: Source): string {
  const bracket = options.size > 0 && `[${[...options].map((pair) => pair.join('=')).join(' ')}]`;
  const parts = [disabled && '#', types[0], bracket, uris[0], suites[0]].filter(Boolean);
  return [...parts, comps.join(' '), comment && `#${comment}`].join(' ').trimEnd();
}

/** The options whose fields are lists, and have other names. */
const LIST_FIELDS: Readonly<Record<string, string>> = { arch: 'Architectures', lang: 'Languages', target: 'Targets' };
const CORE_FIELDS = ['types', 'uris', 'suites', 'components', 'enabled'];

function parseParagraph(text: string): Source | undefined {
  const found = [...text.replace(/^#.*\n?/gm, '').matchAll(/^([^\s:]+):(.*(?:\n[ \t]+\S.*)*)/gm)];
  const fields = new Map(found.map(([, key = '', value = '']) => [key.toLowerCase(), value.replace(/^ +|\s+$/g, '')]));
  const [types = [], uris = [], suites = [], comps = []] = CORE_FIELDS.map((key) => words(fields.get(key)));
  if (types.length === 0) return undefined;
  const options = new Map<string, string>();
  for (const [key, value] of fields) {
    const option = Object.keys(LIST_FIELDS).find((each) => LIST_FIELDS[each]?.toLowerCase() === key);
    if (!CORE_FIELDS.includes(key)) options.set(option ?? key, option ? words(value).join() : value);
  }
  const disabled = /^(no|false|without|off|disable|0)$/i.test(fields.get('enabled') ?? '');
  return { types, uris, suites, comps, disabled, options, comment: text.match(/^#.*/gm)?.join('\n') ?? '' };
}

function formatParagraph({ types, uris, suites, comps, disabled, options, comment }: Source): string {
  const fields = new Map([
    ['Types', types.join(' ')],
    ['URIs', uris.join(' ')],
    ['Suites', suites.join(' ')],
    ['Components', comps.join(' ')],
    ['Trusted', ''],
    ['Enabled', disabled ? 'no' : ''],
    ['Signed-By', ''],
  ]);
  for (const [option, value] of options) {
    const list = Object.hasOwn(LIST_FIELDS, option) && LIST_FIELDS[option];
    const title = option.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
    fields.set(list || title, list ? value.replaceAll(',', ' ') : value);
  }
  const header = comment === '' ? [] : comment.split('\n').map((line) => line.replace(/^#?/, '#'));
  const lines = [...fields].flatMap(([key, value]) => (value ? `${key}:${value[0] === '\n' ? '' : ' '}${value}` : []));
  return [...header, ...lines].join('\n');
}

export function readSourcesFile(path: string): SourcesFile {
  const content = readTextIfExists(path) ?? '';
  const [boundary, parse] = isDeb822(path) ? [/(?<=\n[ \t]*\n)(?=\S)/, parseParagraph] : [/(?<=\n)/, parseLine];
  const texts = content.split(boundary).filter(Boolean);
  return { path, pieces: texts.map((text) => ({ text, source: parse(text) })) };
}

export function readSources(): SourcesFile[] {
  const parts = listDirIfExists(PARTS_FOLDER).filter((name) => /\.(list|sources)$/.test(name));
  const paths = [MAIN_LIST, ...parts.sort(compareText).map((name) => join(PARTS_FOLDER, name))];
  return paths.filter(isFile).map(readSourcesFile);
}

export function pieceFor(path: string, source: Source): Piece {
  return { source, text: `${isDeb822(path) ? formatParagraph(source) : formatLine(source)}\n` };
}

export function formatFile({ path, pieces }: SourcesFile): string {
  const separator = isDeb822(path) ? '\n\n' : '\n';
  const separated = (text: string): string => (text.endsWith(separator) ? text : text.trimEnd() + separator);
  return pieces.map(({ text }, index) => (index < pieces.length - 1 ? separated(text) : text)).join('');
}

/** What is left of a paragraph without the combinations in `part`. That may take several paragraphs. */
export function without(whole: Source, part: Source): Source[] {
  const rest: Source[] = [];
  let shared = whole;
  for (const axis of AXES) {
    const others = whole[axis].filter((value) => !includes(part[axis], value));
    if (others.length > 0) rest.push({ ...shared, [axis]: others });
    shared = { ...shared, [axis]: whole[axis].filter((value) => !others.includes(value)) };
  }
  return rest;
}

/** A slash at the end of a URI makes no difference to apt. */
export function includes(values: readonly string[], value: string): boolean {
  const bare = (text: string): string => (text.includes(':') ? text.replace(/\/+$/, '') : text);
  return values.some((each) => bare(each) === bare(value));
}
