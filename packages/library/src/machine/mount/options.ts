// Whether a mount has the options that were asked for. The kernel hides some, and respells others.
import { type Args, param } from '@brine/plugin';
import { Dict, str, textsAt } from '@brine/values';
import { optionsParam } from './params.ts';
import { type Mount, withNumericId } from './table.ts';

export const visibilityParams = {
  extra_mount_invisible_options: param.texts(null),
  extra_mount_invisible_keys: param.texts(null),
  extra_mount_ignore_fs_keys: param.dict(null),
  extra_mount_translate_options: param.dict(null),
  hidden_opts: optionsParam(null),
};

type Visibility = Args<typeof visibilityParams> & { readonly fstype: string };

const INVISIBLE_OPTIONS = `_netdev auto noauto bg bind rbind defaults delay_connect intr nointr loop nobootwait nofail
  nonempty reconnect soft transform_symlinks user nouser users owner group sw strictatime`;
const INVISIBLE_KEYS =
  'actimeo backup-volfile-servers comment credentials direct-io-mode loop pass password port retry secretfile';
/** A remount does not change these. */
const FIXED_KEYS: Readonly<Record<string, string[]>> = { ramfs: ['size'], tmpfs: ['mode', 'uid', 'gid'] };
/** Defaults, which show only as the absence of their opposite. */
const OPPOSITES = new Map(
  Object.entries({
    exec: 'noexec',
    suid: 'nosuid',
    dev: 'nodev',
    atime: 'noatime',
    diratime: 'nodiratime',
    async: 'sync',
  }),
);

const keyOf = (option: string): string => option.split('=', 1).join();

function isInvisible(option: string, args: Visibility): boolean {
  const options = [
    ...INVISIBLE_OPTIONS.split(/\s+/),
    ...(args.extra_mount_invisible_options ?? []),
    ...(args.hidden_opts ?? []),
  ];
  const fixed = [
    ...(FIXED_KEYS[args.fstype] ?? []),
    ...textsAt(args.extra_mount_ignore_fs_keys ?? new Dict(), args.fstype),
  ];
  const keys = [...INVISIBLE_KEYS.split(' '), ...(args.extra_mount_invisible_keys ?? []), ...fixed];
  return options.includes(option) || keys.includes(keyOf(option)) || /^[xX]-|^size=\d+%$/.test(option);
}

function inKernelSpelling(option: string, args: Visibility): string {
  const own = args.extra_mount_translate_options?.get(option);
  if (own !== undefined) return str(own);
  if (option === 'tcp' || option === 'udp') return `proto=${option}`;
  if (args.fstype === 'cifs' && option.startsWith('user=')) return option.replace('user', 'username');
  const [, key, digits, unit = ''] = /^(size|nr_inodes)=(\d+)([kmgt]?)$/i.exec(option) ?? [];
  if (key === undefined) return withNumericId(option);
  const amount = Number(digits) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase());
  // Sizes are rounded up to whole pages.
  return key === 'size' ? `size=${Math.ceil(amount / 4096) * 4}k` : `${key}=${amount}`;
}

/** The wanted options that the mount lacks, sorted. */
export function missingOptions(wanted: readonly string[], mount: Mount, args: Visibility): string[] {
  const active = [...mount.opts, ...mount.superopts].map((option) => inKernelSpelling(option, args));
  const isMet = (option: string): boolean => {
    const opposite = OPPOSITES.get(option);
    return opposite === undefined ? active.includes(option) : !active.includes(opposite);
  };
  return wanted
    .filter((option) => !isInvisible(option, args))
    .map((option) => inKernelSpelling(option, args))
    .filter((option) => !isInvisible(option, args) && !isMet(option))
    .sort();
}

/** For comments, which must not show a password. */
export function listOptions(options: readonly string[]): string {
  return options.map((option) => (/^(?:pass(?:word\d?)?|secret)=/.test(option) ? keyOf(option) : option)).join(',');
}
