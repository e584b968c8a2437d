import { which } from '@brine/host';
import type { Context } from '@brine/plugin';
import { dict, type Value } from '@brine/values';
import { runProgramAs } from '../../cmd/run-as.ts';
import { exists, realPath } from '../../file/paths.ts';
import { complaintOf, operand, runTool } from '../../service/tools.ts';
import { blockDevices } from '../disk/blkid.ts';
import { activeSwaps, mountAt } from './table.ts';

/** True, or what the tool had to say. */
export type Verdict = true | string;

export interface MountRequest {
  readonly name: string;
  /** Without one, mount(8) looks the path up in fstab. */
  readonly device?: string;
  readonly mkmnt?: boolean;
  readonly fstype?: string;
  readonly opts?: readonly string[];
  readonly user?: string | null;
}

function run(context: Context, [program = '', ...args]: readonly string[], user?: string | null): Verdict {
  const result = user ? runProgramAs(which(program) ?? program, args, { user }) : runTool(context, [program, ...args]);
  return result.status === 0 || complaintOf(result).trimEnd();
}

export function makeMountPoint(context: Context, { name, user }: MountRequest): void {
  if (!exists(name)) context.call('file.mkdir', [name], dict({ user }));
}

export function mount(context: Context, request: MountRequest): Verdict {
  const { name, device, fstype, opts = [], user } = request;
  if (request.mkmnt) makeMountPoint(context, request);
  const flags = [...(opts.length > 0 ? ['-o', opts.join(',')] : []), ...(fstype ? ['-t', fstype] : [])];
  return run(context, ['mount', ...(device ? [...flags, operand(device)] : []), operand(name)], user);
}

/** Mounts a path that is not mounted yet. */
export function remount(context: Context, request: MountRequest): Verdict {
  const { name, opts = [] } = request;
  return mount(context, mountAt(name) ? { ...request, opts: [...new Set([...opts, 'remount'])] } : request);
}

export function unmount(context: Context, { name, device, user }: MountRequest, lazy = false): Verdict {
  if (!mountAt(name)) return `${name} does not have anything mounted`;
  return run(context, ['umount', ...(lazy ? ['-l'] : []), operand(device || name)], user);
}

/** The devices that a path, or a tag such as `UUID=...`, stands for. */
export function devicesBehind(context: Context, spec: string): string[] {
  if (/^(?:PART)?(?:UUID|LABEL)=/i.test(spec)) {
    return [...blockDevices(context, { token: spec.replace(/^\w+/, (tag) => tag.toUpperCase()) }).keys()].map((path) =>
      realPath(path),
    );
  }
  return [spec.startsWith('/') ? realPath(spec) : spec];
}

/** The figures of a swap area that is in use. */
export function swapStats(context: Context, name: string): Value | undefined {
  return activeSwaps().get(devicesBehind(context, name)[0] ?? name);
}

export function switchSwap(
  context: Context,
  tool: 'swapon' | 'swapoff',
  name: string,
  priority?: string | null,
): Verdict {
  return run(context, [tool, operand(name), ...(priority ? ['-p', priority] : [])]);
}
