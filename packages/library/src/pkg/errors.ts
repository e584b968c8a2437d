import { CommandError } from '@brine/plugin';
import { compareText, Dict, dict, type Fields, sequenceItems, splitLines, str, type Value } from '@brine/values';

/** A package manager failed, perhaps after doing part of the work. */
export class PackageError extends CommandError {
  readonly changes: Dict;
  /** The message without the changes, which a state reports apart. */
  readonly comment: string;

  constructor(summary: string, changes: Dict, details: Fields) {
    const explain = (info: Fields): string => `${summary}. Additional info follows:\n\n${outline(dict(info))}`;
    super(explain({ changes, ...details }));
    this.changes = changes;
    this.comment = explain(details);
  }
}

/** Dictionaries and flat lists as an indented tree, in the layout that Salt puts into messages. */
export function outline(data: Dict): string {
  return outlineLines(data).slice(1).join('\n').trimEnd();
}

function outlineLines(value: Value): string[] {
  if (value instanceof Dict) {
    const entries = [...value].sort(([a], [b]) => compareText(str(a), str(b)));
    const indented = (item: Value): string[] => outlineLines(item).map((line) => `    ${line}`);
    return ['----------', ...entries.flatMap(([key, item]) => [`${str(key)}:`, ...indented(item)])];
  }
  const bulleted = (item: Value): string[] => outlineLines(item).map((line, row) => (row === 0 ? '- ' : '  ') + line);
  return sequenceItems(value)?.flatMap(bulleted) ?? splitLines(str(value));
}
