// What is mounted, and which swap is in use.
import { readFileSync } from 'node:fs';
import { findGroup, findUser, isInside } from '@brine/host';
import type { Context } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { realPath } from '../../file/paths.ts';
import { runTool } from '../../service/tools.ts';
import { rowsOf } from '../config-files.ts';

/** The kernel's tables and fstab write white space in octal. */
export function escapeField(text: string): string {
  return text.replace(
    /\\? |[\t\n]/g,
    (space) =>
      `\\${space
        .charCodeAt(space.length - 1)
        .toString(8)
        .padStart(3, '0')}`,
  );
}

export function unescapeField(text: string): string {
  return text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
}

export interface Mount {
  readonly path: string;
  readonly device: string;
  readonly fstype: string;
  readonly opts: string[];
  readonly superopts: string[];
  /** The first four fields of its line in mountinfo. */
  readonly origin: readonly string[];
}

const kernelRows = (path: string): string[][] =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));

export const splitOptions = (text = ''): string[] => text.replaceAll('\\040', '\\ ').split(',');

/** In the order of mounting, so that a later entry hides an earlier one at the same path. */
export function listMounts(): Mount[] {
  return kernelRows('/proc/self/mountinfo').map((fields) => {
    const [fstype = '', device = '', superopts] = fields.slice(fields.indexOf('-', 6) + 1);
    const options = { opts: splitOptions(fields[5]), superopts: splitOptions(superopts) };
    return {
      path: unescapeField(fields[4] ?? ''),
      device: unescapeField(device),
      fstype,
      ...options,
      origin: fields.slice(0, 4),
    };
  });
}

/** The shorter table, which merges a mount's options with those of its filesystem. Fields stay escaped. */
export function listMountRows(): string[][] {
  return kernelRows('/proc/self/mounts');
}

export function mountAt(path: string): Mount | undefined {
  const real = realPath(path);
  return listMounts().findLast((mount) => mount.path === real);
}

export function mountHolding(path: string): Mount | undefined {
  const real = realPath(path);
  return listMounts()
    .filter((mount) => isInside(mount.path, real))
    .sort((a, b) => a.path.length - b.path.length)
    .at(-1);
}

/** What mount(8) calls the source at each path: for a loop device, its file. */
export function displayedSources(context: Context): Map<string, string> {
  const lines = runTool(context, ['mount']).stdout.matchAll(/^(.*?) on (\/.*) type /gm);
  return new Map([...lines].map(([, source = '', path = '']) => [path, source]));
}

/** Turns `uid=name` and `gid=name` into the numbers that the kernel shows. */
export function withNumericId(option: string): string {
  const [, key, name = ''] = /^([ug]id)=(\D.*)/.exec(option) ?? [];
  const id = key === 'uid' ? findUser(name)?.uid : key === 'gid' ? findGroup(name)?.gid : undefined;
  return id === undefined ? option : `${key}=${id}`;
}

export function activeSwaps(): Dict {
  const rows = rowsOf(readFileSync('/proc/swaps', 'utf8')).slice(1);
  return new Dict(
    rows.map(([path = '', type, size, used, priority]) => [unescapeField(path), dict({ type, size, used, priority })]),
  );
}
