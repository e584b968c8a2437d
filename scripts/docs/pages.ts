import type { Param } from '@brine/plugin';
import { repr } from '@brine/values';
import type { Entry, Kind, Module } from './catalog.ts';

export const NOTICE = '<!-- Written by `npm run docs` from the declarations. Do not edit. -->';

export const HEADINGS: Readonly<Record<Kind, string>> = {
  states: 'States',
  modules: 'Execution functions',
  runners: 'Runners',
};

export const code = (text: string): string => `\`${text}\``;

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

export function page(title: string, blocks: readonly string[]): string {
  return `${[NOTICE, `# ${title}`, ...blocks].join('\n\n')}\n`;
}

function usage(name: string, { role, fallback }: Param): string {
  if (role === 'rest') return `*${name}`;
  if (role !== 'named') return `**${name}`;
  return fallback === undefined ? name : `${name}=${repr(fallback)}`;
}

function describe(module: string, { name, declaration }: Entry): string {
  const heading = `### ${module}.${name}`;
  if (declaration.name !== `${module}.${name}`) return `${heading}\n\nAnother name for ${code(declaration.name)}.`;
  const params = Object.entries(declaration.params);
  const byType = new Map<string, string[]>();
  for (const [key, { role, typeLabel }] of params) {
    if (role === 'named') byType.set(typeLabel, [...(byType.get(typeLabel) ?? []), code(key)]);
  }
  const types = [...byType].map(([type, keys]) => `- ${keys.join(', ')}: ${type}`).join('\n');
  const signature = code(`${name}(${params.map(([key, parameter]) => usage(key, parameter)).join(', ')})`);
  return [heading, signature, declaration.doc, types].filter(Boolean).join('\n\n');
}

/** The page for the state, execution and runner modules that share a name. */
export function modulePage(name: string, modules: readonly Module[]): string {
  const sections = modules.map(({ kind, entries }) => [
    `## ${HEADINGS[kind]}`,
    ...entries.map((entry) => describe(name, entry)),
  ]);
  return page(name, sections.flat());
}

export function indexPage(byName: ReadonlyMap<string, readonly Module[]>): string {
  const kinds = Object.keys(HEADINGS) as Kind[];
  const rows = [...byName].map(([name, modules]) => [
    `[${name}](${name}.md)`,
    ...kinds.map((kind) => String(modules.find((module) => module.kind === kind)?.entries.length ?? '')),
  ]);
  return page('Reference', [
    'Every state, execution function and runner, by module. [Coverage](coverage.md) compares them with Salt.',
    'In a signature, the parameters after `*args` or `**kwargs` can be given only by name.',
    table(['Module', ...Object.values(HEADINGS)], rows),
  ]);
}
