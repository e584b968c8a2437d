// What is installed, by dpkg.
import { CommandError, type Context } from '@brine/plugin';
import { splitLines, textAt } from '@brine/values';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import type { Holds, Inventory } from '../provider.ts';
import { runApt } from './run.ts';

/** The states in which a package is usable. */
const WORKING = ['installed', 'triggers-awaited', 'triggers-pending'];

export function isNative({ grains }: Context, arch: string): boolean {
  return ['all', 'any', textAt(grains, 'osarch')].includes(arch);
}

function qualified(context: Context, name: string, arch: string): string {
  return arch === '' || isNative(context, arch) ? name : `${name}:${arch}`;
}

export function readInventory(context: Context): Inventory {
  const format = ['Status', 'Package', 'Version', 'Architecture'].map((field) => `\${${field}}`).join(' ');
  const inventory = { installed: new Map(), removed: new Map(), doomed: new Map() };
  for (const line of splitLines(toolOutput(context, ['dpkg-query', '--show', '--showformat', `${format}\n`]))) {
    const [selection, , state = '', bare = '', version, arch = ''] = line.split(' ');
    const name = qualified(context, bare, arch);
    if (WORKING.includes(state)) {
      inventory.installed.set(name, [version]);
      if (selection === 'purge') inventory.doomed.set(name, [version]);
    } else if (state === 'config-files') inventory.removed.set(name, [version]);
  }
  return inventory;
}

/** Lines of a name and `install`, `hold`, `deinstall` or `purge`. */
export function parseSelections(text: string): [name: string, selection: string][] {
  return [...text.matchAll(/^[ \t]*([^\s#]\S*)[ \t]+(\S+)/gm)].map(([, name = '', selection = '']) => [
    name,
    selection,
  ]);
}

export function readSelections(context: Context, pattern = '*'): [name: string, selection: string][] {
  return parseSelections(toolOutput(context, ['dpkg', '--get-selections', operand(pattern)]));
}

export function select(context: Context, names: readonly string[], selection: string): void {
  const spaced = names.find((name) => /\s/.test(name));
  if (spaced !== undefined) throw new CommandError(`Invalid package name '${spaced}'`);
  const input = names.map((name) => `${name} ${selection}\n`).join('');
  const { status, stderr } = runApt(context, ['dpkg', '--set-selections'], {}, { input });
  if (status !== 0) throw new CommandError(stderr);
}

export const holds: Holds = {
  yieldToInstall: true,
  wording: {
    planned: 'is set not to be held',
    done: 'is no longer being held',
    needless: 'is already set not to be held',
  },
  list: (context) =>
    readSelections(context).flatMap(([full, selection]) => {
      const [name = '', arch = ''] = full.split(':');
      return selection === 'hold' ? qualified(context, name, arch) : [];
    }),
  set(context, name, held) {
    const current = (): string | null => readSelections(context, name)[0]?.[1] ?? null;
    const [old, selection] = [current(), held ? 'hold' : 'install'];
    select(context, [name], selection);
    // dpkg only warns of a package that it has never seen.
    return current() === selection ? { old, new: selection } : undefined;
  },
};

/** The paragraphs of a control file or an index. A field's further lines are left out. */
export function parseParagraphs(text: string): Map<string, string>[] {
  return text.split(/\n\s*\n/).map((paragraph) => {
    const fields = [...paragraph.matchAll(/^([^\s:]+):(.*)$/gm)];
    return new Map(fields.map(([, key = '', value = '']) => [key, value.trim()]));
  });
}

export function describeFile(context: Context, path: string): { name: string; version: string; arch: string } {
  const { status, stdout, stderr } = runTool(context, ['dpkg-deb', '--field', operand(path)]);
  if (status !== 0) throw new CommandError(`Unable to get info for ${path}: ${stderr}`);
  const field = (key: string): string => parseParagraphs(stdout)[0]?.get(key) ?? '';
  const arch = field('Architecture');
  return { name: qualified(context, field('Package'), arch), version: field('Version'), arch };
}

export function owner(context: Context, path: string): string {
  const lines = splitLines(runTool(context, ['dpkg-query', '--search', operand(path)]).stdout);
  return lines.find((line) => !/^(local )?diversion /.test(line))?.split(':')[0] ?? '';
}

export function files(context: Context, name: string): string[] {
  return splitLines(toolOutput(context, ['dpkg-query', '--listfiles', operand(name)]));
}
