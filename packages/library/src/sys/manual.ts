import type { Declaration, Param } from '@brine/plugin';
import { repr, wrapText } from '@brine/values';

const INDENT = '    ';
const WIDTH = 76;

/** A function's page for `sys.doc`, indented as a Python docstring is. */
export function manualPage({ doc, params, origin }: Declaration): string {
  const source = origin ? `\n${INDENT}From ${origin.path}\n` : '';
  if (origin?.language === 'Python') return `${doc.trimEnd()}\n${source}`;
  const rows = Object.entries(params)
    .filter(([, { role }]) => role !== 'ignoredKeywords')
    .map(([name, parameter]) => [usage(name, parameter), parameter.typeLabel] as const);
  const column = Math.max(...rows.map(([text]) => text.length));
  const table = rows.map(([text, type]) => `${INDENT}${text.padEnd(column)}  ${type}`);
  const lines = [...wrapText(doc, { width: WIDTH }), ...(table.length > 0 ? ['', 'Arguments:', '', ...table] : [])];
  return `\n${lines.map((line) => line && INDENT + line).join('\n')}\n${source}`;
}

function usage(name: string, { role, fallback }: Param): string {
  if (role !== 'named') return role === 'rest' ? `*${name}` : `**${name}`;
  return fallback === undefined ? name : `${name}=${repr(fallback)}`;
}
