// `.repo` files and dnf.conf, read and written in Salt's layout.
import { readTextIfExists } from '@brine/host';
import { Dict, sequenceItems, splitLines, str, textsAt, type Value } from '@brine/values';

export interface RepoFile {
  readonly path: string;
  /** The comment lines above the first section. */
  readonly header: string;
  /** Options by section. A section's comments are a list under `comments`. */
  readonly sections: Map<string, Dict>;
}

export function readRepoFile(path: string): RepoFile {
  const sections = new Map<string, Dict>();
  let header = '';
  let section: Dict | undefined;
  let key: string | undefined;
  for (const raw of splitLines(readTextIfExists(path) ?? '')) {
    const line = raw.trim();
    const [, title, name, value = ''] = /^\[(.+)\]$|^([^=]+?)\s*=\s*(.*)$/.exec(line) ?? [];
    if (/^[#;]/.test(line)) {
      if (section) section.set('comments', [...textsAt(section, 'comments'), line.slice(1).trimStart()]);
      else header += `${line}\n`;
    } else if (section && key && line !== '' && /^\s/.test(raw)) {
      section.set(key, `${str(section.get(key) ?? '')}\n${line}`);
    } else if (title) {
      section = sections.get(title) ?? new Dict();
      sections.set(title, section);
      key = undefined;
    } else if (name) {
      key = name.toLowerCase();
      section?.set(key, value);
    }
  }
  for (const each of sections.values()) moveLast(each, 'comments');
  return { path, header, sections };
}

function moveLast(section: Dict, key: string): void {
  const value = section.pop(key);
  if (value !== undefined) section.set(key, value);
}

/** The text that stands for a value in the file. A list, as of URLs, has an item on each line. */
export function optionText(value: Value): string {
  if (typeof value === 'boolean') return value ? '1' : '0';
  return sequenceItems(value)?.map(str).join('\n') ?? str(value).trim();
}

export function commentLines(comments: Value | undefined): string {
  const lines = comments === undefined ? [] : splitLines(optionText(comments));
  return lines.map((line) => `# ${line.replace(/^#*\s*/, '')}\n`).join('');
}

export function formatSection(title: string, section: Dict): string {
  const options = [...section].filter(([key]) => key !== 'comments');
  const lines = options.map(([key, value]) => `${str(key)}=${splitLines(optionText(value)).join('\n ')}\n`);
  return `[${title}]\n${lines.join('')}${commentLines(section.get('comments'))}\n`;
}
