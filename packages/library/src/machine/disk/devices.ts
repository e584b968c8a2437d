import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, str, type Value } from '@brine/values';
import { complaintOf, operand, runTool } from '../../service/tools.ts';
import { mountHolding } from '../mount/table.ts';
import { needs } from '../tools.ts';
import { blockDevices } from './blkid.ts';

const QUERIES = 'getro getsz getss getpbsz getiomin getioopt getalignoff getmaxsect getsize getsize64 getra getfra';

/** The blockdev option for each setting, and the query that reads it back. */
const TUNABLES = new Map([
  ['read-ahead', ['--setra', 'getra']],
  ['filesystem-read-ahead', ['--setfra', 'getfra']],
  ['read-only', ['--setro', 'getro']],
  ['read-write', ['--setrw', 'getro']],
]);

function describeDevice(context: Context, device: string, wanted: readonly string[] | null): Dict | false {
  const queries = wanted?.length ? wanted : QUERIES.split(' ');
  const unknown = queries.find((query) => !QUERIES.split(' ').includes(query));
  if (unknown !== undefined) throw new InvocationError(`'${unknown}' is not one of: ${QUERIES}`);
  const { status, stdout } = runTool(context, ['blockdev', ...queries.map((query) => `--${query}`), operand(device)]);
  if (status !== 0) context.job.retcode = status;
  return status === 0 && new Dict(stdout.split('\n').map((answer, index) => [queries[index] ?? null, answer]));
}

/** For functions that only say whether their tool succeeded: its complaint goes to the log. */
function succeeds(context: Context, words: readonly string[]): boolean {
  const result = runTool(context, words);
  if (result.status === 0) return true;
  context.log.error(`${words[0]} failed: ${complaintOf(result)}`);
  context.job.retcode = result.status;
  return false;
}

function filesystemType(context: Context, device: string): string {
  const [type = ''] = runTool(context, ['lsblk', '--noheadings', '-o', 'fstype', operand(device)]).stdout.split('\n');
  return type.trim() || (blockDevices(context, { device }).get(device)?.get('TYPE') ?? '');
}

const device = param.text();

export const diskDeviceFunctions = [
  defineFunction({
    name: 'disk.blkid',
    doc: 'Returns the UUID, label and type of each block device, of one, or of those with a `token` such as `LABEL=data`.',
    params: { device: param.text(null), token: param.text(null) },
    unavailable: needs('blkid'),
    run: (context, args) => new Dict([...blockDevices(context, args)].map(([path, tags]) => [path, new Dict(tags)])),
  }),
  defineFunction({
    name: 'disk.dump',
    doc: "Returns blockdev's figures for a device: all of them, or those listed in `args`.",
    params: { device, args: param.texts(null) },
    run: (context, args) => describeDevice(context, args.device, args.args),
  }),
  defineFunction({
    name: 'disk.tune',
    doc: 'Sets `read-ahead`, `filesystem-read-ahead`, `read-only` or `read-write` for a device, and returns the new values.',
    params: { device, kwargs: param.keywords() },
    run(context, args) {
      const isSwitch = (key: Value): boolean => key === 'read-only' || key === 'read-write';
      const invalid = [...args.kwargs].filter(
        ([key, value]) => !TUNABLES.has(str(key)) || (isSwitch(key) && str(value) !== 'True'),
      );
      if (invalid.length > 0) {
        throw new InvocationError(
          `Invalid keyword arguments: ${invalid.map((pair) => pair.map(str).join('=')).join(', ')}`,
        );
      }
      const options = [...args.kwargs].flatMap(([key, value]) => [
        TUNABLES.get(str(key))?.[0] ?? '',
        ...(isSwitch(key) ? [] : [str(value)]),
      ]);
      const result = runTool(context, ['blockdev', ...options, operand(args.device)]);
      if (result.status !== 0) throw new CommandError(complaintOf(result));
      return describeDevice(
        context,
        args.device,
        args.kwargs.keys().flatMap((key) => TUNABLES.get(str(key))?.[1] ?? []),
      );
    },
  }),
  defineFunction({
    name: 'disk.wipe',
    doc: "Erases a device's filesystem and partition-table signatures.",
    params: { device },
    run: (context, args) => succeeds(context, ['wipefs', '-a', operand(args.device)]),
  }),
  defineFunction({
    name: 'disk.resize2fs',
    doc: 'Grows an ext filesystem to fill its device.',
    params: { device },
    run: (context, args) => succeeds(context, ['resize2fs', operand(args.device)]) || null,
  }),
  defineFunction({
    name: 'disk.format',
    doc: 'Makes a filesystem on a device. `inode_size` and `force` apply to ext and xfs, `lazy_itable_init` to ext, and `fat` to FAT.',
    params: {
      device,
      fs_type: param.text('ext4'),
      inode_size: param.text(null),
      lazy_itable_init: param.text(null),
      fat: param.integer(null),
      force: param.flag(false),
    },
    run(context, { device: path, fs_type, inode_size, lazy_itable_init, fat, force }) {
      const [isExt, isXfs] = [fs_type.startsWith('ext'), fs_type === 'xfs'];
      const words = ['mkfs', '-t', fs_type];
      if (inode_size !== null && (isExt || isXfs)) words.push('-i', isXfs ? `size=${inode_size}` : inode_size);
      if (lazy_itable_init !== null && isExt) words.push('-E', `lazy_itable_init=${lazy_itable_init}`);
      if (fat !== null && fs_type.endsWith('fat')) words.push('-F', String(fat));
      if (force && (isExt || isXfs)) words.push(isExt ? '-F' : '-f');
      return succeeds(context, [...words, operand(path)]) && succeeds(context, ['sync', path]);
    },
  }),
  defineFunction({
    name: 'disk.fstype',
    doc: 'Returns the type of the filesystem on a device, or an empty string.',
    params: { device },
    run: (context, args) => filesystemType(context, args.device),
  }),
  defineFunction({
    name: 'disk.get_fstype_from_path',
    doc: 'Returns the type of the filesystem that holds a path.',
    params: { path: param.text() },
    run: (_, { path }) => mountHolding(path)?.fstype ?? '',
  }),
];
