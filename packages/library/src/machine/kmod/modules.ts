import { mkdirSync, readdirSync } from 'node:fs';
import { release } from 'node:os';
import { dirname } from 'node:path';
import { fieldsOf } from '@brine/grains';
import { unlessMissing } from '@brine/host';
import type { Context } from '@brine/plugin';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import { readLines, rowsOf, writeLines } from '../config-files.ts';

/** The kernel's spelling of the module that a line names. Options may follow the name. */
export const nameOf = (line: string): string => (fieldsOf(line)[0] ?? '').replaceAll('-', '_');

const moduleFolder = (): string => `/lib/modules/${release()}`;

function modulesAmong(paths: readonly string[]): string[] {
  return paths.flatMap((path) => /([^/]+)\.ko(?:\.\w+)?$/.exec(path.trim())?.[1] ?? []).map(nameOf);
}

export function builtInModules(): string[] {
  return modulesAmong(readLines(`${moduleFolder()}/modules.builtin`));
}

export function availableModules(): string[] {
  const filesIn = (folder: string): string[] =>
    (unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) =>
      entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : entry.name,
    );
  return [...builtInModules(), ...modulesAmong(filesIn(moduleFolder()))].sort();
}

export function lsmod(context: Context): { size: string; module: string; depcount: string; deps: string[] }[] {
  return rowsOf(toolOutput(context, ['lsmod']))
    .slice(1)
    .map(([module = '', size = '', depcount = '', users]) => ({
      size,
      module,
      depcount,
      deps: users?.split(',') ?? [],
    }));
}

export function loadedModules(context: Context): string[] {
  return lsmod(context)
    .map(({ module }) => module)
    .sort();
}

function bootFile({ grains }: Context): string {
  return grains.has('systemd') ? '/etc/modules-load.d/salt_managed.conf' : '/etc/modules';
}

export function persistentModules(context: Context): string[] {
  return [...new Set(readLines(bootFile(context)).map(nameOf))].filter((name) => /^[^#;]/.test(name)).sort();
}

function remember(context: Context, mod: string): string[] {
  if (persistentModules(context).includes(nameOf(mod)) || !availableModules().includes(nameOf(mod))) return [];
  const path = bootFile(context);
  const lines = readLines(path);
  const commented = lines.findIndex((line) => line.startsWith('#') && line.slice(1).trim() === mod);
  mkdirSync(dirname(path), { recursive: true });
  writeLines(path, commented < 0 ? [...lines, `${mod}\n`] : lines.with(commented, `${mod}\n`));
  return [nameOf(mod)];
}

function forget(context: Context, mod: string, comment: boolean): string[] {
  if (!persistentModules(context).includes(nameOf(mod))) return [];
  const path = bootFile(context);
  writeLines(
    path,
    readLines(path).map((line) => (nameOf(line) !== nameOf(mod) ? line : comment ? `#${line}` : '\n')),
  );
  return [nameOf(mod)];
}

/** The modules that changed, in the kernel or in the boot file; or why none could. */
export type Attempt = string[] | string;

export function load(context: Context, mod: string, persist: boolean): Attempt {
  const before = loadedModules(context);
  const { status, stderr } = runTool(context, ['modprobe', ...fieldsOf(mod).map(operand)]);
  if (status !== 0) return `Error loading module ${mod}: ${stderr}`;
  const added = loadedModules(context).filter((name) => !before.includes(name));
  return [...new Set([...added, ...(persist ? remember(context, mod) : [])])].sort();
}

export function unload(context: Context, mod: string, persist: boolean, comment: boolean): Attempt {
  const before = loadedModules(context);
  const isOnlyListed = persist && !before.includes(nameOf(mod));
  const result = isOnlyListed ? undefined : runTool(context, ['rmmod', operand(nameOf(mod))]);
  if (result && result.status !== 0) return `Error removing module ${mod}: ${result.stderr}`;
  const after = loadedModules(context);
  const gone = before.filter((name) => !after.includes(name));
  return [...new Set([...gone, ...(persist ? forget(context, mod, comment) : [])])].sort();
}
