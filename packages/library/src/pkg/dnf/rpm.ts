// What is installed, by rpm.
import { join } from 'node:path';
import { CommandError, type Context } from '@brine/plugin';
import { Dict, dict, splitLines, textAt } from '@brine/values';
import { complaintOf, operand, runTool, toolOutput } from '../../service/tools.ts';
import type { Inventory } from '../provider.ts';
import { compareRpmVersions } from '../version-order.ts';

const ARCHITECTURE =
  /^(.+)\.(noarch|x86_64(?:_v\d)?|athlon|amd64|ia32e|ia64|geode|i[3-6]86|ppc(?:64\w*)?|s390x?|armv\d\w+|aarch64|riscv64)$/;
/** Architectures whose packages stand in for each other. */
const FAMILIES = [/^i[3-6]86$/, /^armv/, /^x86_64/];
const QUERY = ['--queryformat', '%{NAME} %{EPOCHNUM}:%{VERSION}-%{RELEASE} %{ARCH}\n'];

export function splitArch(full: string): { name: string; arch: string | null } {
  const [, name = full, arch = null] = ARCHITECTURE.exec(full) ?? [];
  return { name, arch };
}

export function isNative({ grains }: Context, arch: string): boolean {
  const own = textAt(grains, 'osarch') ?? '';
  return arch === 'noarch' || arch === own || FAMILIES.some((family) => family.test(arch) && family.test(own));
}

export function qualified(context: Context, name: string, arch: string): string {
  return isNative(context, arch) ? name : `${name}.${arch}`;
}

function parseQuery(context: Context, line: string): { name: string; version: string; arch: string } {
  const [name = '', version = '', arch = ''] = line.split(' ');
  return { name: qualified(context, name, arch), version: version.replace(/^0:/, ''), arch };
}

const databaseFolder = (): { path?: string } => ({});

export function databaseFiles(context: Context): string[] {
  const known = context.scratch(databaseFolder);
  known.path ??= toolOutput(context, ['rpm', '--eval', '%{_dbpath}']);
  const folder = known.path;
  return ['rpmdb.sqlite', 'rpmdb.sqlite-wal', 'Packages', 'Packages.db'].map((name) => join(folder, name));
}

export function readInventory(context: Context): Inventory {
  const installed = new Map<string, string[]>();
  for (const line of splitLines(toolOutput(context, ['rpm', '-qa', '--nodigest', '--nosignature', ...QUERY]))) {
    const { name, version } = parseQuery(context, line);
    installed.set(name, [...(installed.get(name) ?? []), version].sort(compareRpmVersions));
  }
  return { installed, removed: new Map(), doomed: new Map() };
}

export function describeFile(context: Context, path: string): { name: string; version: string; arch: string } {
  const result = runTool(context, ['rpm', '-qp', '--nosignature', '--nomanifest', ...QUERY, operand(path)]);
  if (result.status !== 0) throw new CommandError(`Unable to get info for ${path}: ${complaintOf(result)}`);
  return parseQuery(context, result.stdout);
}

/** Whether a package file is signed, by a key that rpm trusts. */
export function isSigned(context: Context, path: string): boolean {
  const { status, stdout } = runTool(context, ['rpm', '-K', '-v', operand(path)]);
  // The first line is the file's name, which must not count.
  return status === 0 && /^\s+.*signature.*: OK$/im.test(stdout.slice(path.length));
}

export function owner(context: Context, path: string): string {
  const { status, stdout } = runTool(context, ['rpm', '-qf', '--queryformat', '%{NAME}\n', operand(path)]);
  return status === 0 ? (splitLines(stdout)[0] ?? '') : '';
}

export function files(context: Context, name: string): string[] {
  return splitLines(toolOutput(context, ['rpm', '-ql', operand(name)])).filter((line) => line.startsWith('/'));
}

const FILE_TYPES: Readonly<Record<string, string>> = { c: 'config', d: 'doc', g: 'ghost', l: 'license', r: 'readme' };
const MISMATCHES: Readonly<Record<string, string>> = {
  S: 'size',
  M: 'mode',
  5: 'md5sum',
  D: 'device major/minor number',
  L: 'readlink path',
  U: 'user',
  G: 'group',
  T: 'mtime',
  P: 'capabilities',
};

export function verify(
  context: Context,
  names: readonly string[],
  ignoreTypes: readonly string[],
  flags: readonly string[],
): Dict {
  // Other options, such as `pipe` and `eval`, would run their values.
  const stray = flags.find((flag) => !/^no[a-z\d]+$/.test(flag));
  if (stray !== undefined) throw new CommandError(`'${stray}' is not a verify option of rpm, such as nomtime`);
  const packages = names.length > 0 ? names.map(operand) : ['--all'];
  const result = runTool(context, ['rpm', '--verify', ...flags.map((flag) => `--${flag}`), ...packages]);
  const lines = [...result.stdout.matchAll(/^(missing|\S{9}) +(?:([a-z]) )?(\/.*)$/gm)];
  if (result.status !== 0 && (result.stdout === '' || result.stdout.includes('is not installed'))) {
    throw new CommandError(`Failed to verify package(s): ${complaintOf(result)}`);
  }
  const altered = new Dict();
  for (const [, marks = '', letter = '', path = ''] of lines) {
    const type = FILE_TYPES[letter];
    const fault =
      marks === 'missing' ? { missing: true } : { mismatch: [...marks].flatMap((mark) => MISMATCHES[mark] ?? []) };
    if (!type || !ignoreTypes.includes(type)) altered.set(path, dict({ ...fault, type }));
  }
  return altered;
}
