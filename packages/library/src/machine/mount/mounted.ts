import {
  type Args,
  type Context,
  defineState,
  failed,
  isPlan,
  type Outcome,
  type Plan,
  param,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { compileRegex, type Dict, dict, type Fields, textsAt, toValue } from '@brine/values';
import { guarded, type Step } from '../../file/define.ts';
import { exists, realPath } from '../../file/paths.ts';
import { devicesBehind, makeMountPoint, mount, remount, unmount } from './actions.ts';
import { cachedMount, cacheMount } from './cache.ts';
import { type FstabEdit, planEntry } from './fstab.ts';
import { listOptions, missingOptions, visibilityParams } from './options.ts';
import { configParam, matchOnParam, optionsParam, withoutTrailingSlash } from './params.ts';
import { displayedSources, type Mount, mountAt, mountHolding } from './table.ts';

const params = {
  name: param.text(),
  device: param.text(),
  fstype: param.text(),
  mkmnt: param.flag(false),
  opts: optionsParam('defaults'),
  dump: param.text('0'),
  pass_num: param.text('0'),
  config: configParam,
  persist: param.flag(true),
  mount: param.flag(true),
  user: param.text(null),
  match_on: matchOnParam,
  device_name_regex: param.texts(null),
  ...visibilityParams,
  bind_mount_copy_active_opts: param.flag(true),
  kwargs: param.ignoredKeywords(),
};

type Wanted = Args<typeof params>;

const ALREADY_MOUNTED = 'Target was already mounted';

const isBind = ({ opts, device }: Wanted): boolean =>
  device.startsWith('/') && (opts.includes('bind') || opts.includes('rbind'));

/** As in Salt, a bind mount that is active takes on the options of the filesystem that it comes from. */
function effectiveOptions(args: Wanted, current: Mount | undefined): string[] {
  const source = current && args.opts.includes('bind') && args.bind_mount_copy_active_opts && mountHolding(args.device);
  const isCopied = source && (current.device.startsWith('/') || source.path === args.device);
  if (!isCopied) return args.opts;
  // Salt would also copy `rw` over a wanted `ro`.
  const inherited = [...source.opts, ...source.superopts].filter(
    (option) => option !== 'rw' || !args.opts.includes('ro'),
  );
  return [...new Set([...args.opts, ...inherited])].sort();
}

function mountNow(context: Context, args: Wanted, changes: Fields = {}): Outcome {
  if (!exists(args.name) && !args.mkmnt) return failed('Mount directory is not present', changes);
  const verdict = mount(context, args);
  if (verdict !== true) return failed(verdict, changes);
  // With `nofail`, mount succeeds though the device is missing.
  return mountAt(args.name)
    ? succeeded('Target was successfully mounted', { ...changes, mount: true })
    : succeeded('', changes);
}

function planMount(context: Context, args: Wanted): Plan {
  const { name, mkmnt } = args;
  const fate = exists(name)
    ? 'would be mounted'
    : mkmnt
      ? 'would be created and mounted'
      : 'does not exist and would not be created';
  return { comment: `${name} ${fate}`, apply: () => mountNow(context, args) };
}

function planMountPoint(context: StateContext, args: Wanted): Step {
  const { name } = args;
  if (exists(name)) return succeeded(`${name} ${context.test ? 'would not be' : 'not'} mounted`);
  if (!args.mkmnt) {
    return succeeded(
      `${name} ${context.test ? 'does not exist and would neither be created nor mounted' : 'not present and not mounted'}`,
    );
  }
  return {
    comment: `${name} would be created, but not mounted`,
    apply() {
      makeMountPoint(context, args);
      return succeeded(`${name} was created, not mounted`);
    },
  };
}

/** Undefined when the right device is mounted. */
function planReplacement(context: Context, args: Wanted, current: Mount): Step | undefined {
  const device = args.device.replace(/^\w+#/, '').replaceAll('\\ ', ' ');
  if (device === current.device) return undefined;
  const wanted = isBind(args) ? [mountHolding(device)?.device] : devicesBehind(context, device);
  const names = [current.device, realPath(current.device)];
  const displayed = displayedSources(context).get(current.path);
  if (displayed !== undefined && !names.includes(displayed)) names.push(displayed);
  if (names.some((name) => wanted.includes(name))) return undefined;
  const excused = names.find((name) => args.device_name_regex?.some((pattern) => compileRegex(pattern).match(name)));
  if (excused) return succeeded(`An umount will not be forced because device matched device_name_regex: ${excused}`);
  // What is mounted must not make way for something that is not there.
  const isMissing = wanted.length === 0 || ((isBind(args) || device.startsWith('/dev/')) && !exists(device));
  if (isMissing) throw new StateFailure(`Unable to find device ${args.device}.`);
  const shown = wanted[0] === args.device ? args.device : `${args.device} (${wanted[0]})`;
  const changes = {
    umount: `Forced unmount because devices don't match. Wanted: ${shown}, current: ${names.join(', ')}`,
  };
  return {
    comment: `An umount would have been forced because devices do not match.  Watched: ${args.device}`,
    apply() {
      const verdict = unmount(context, { name: args.name, user: args.user });
      return verdict === true ? mountNow(context, args, changes) : failed(`Unable to unmount: ${verdict}`);
    },
  };
}

function applyOptions(context: Context, args: Wanted, reason: string): Outcome {
  const { name, fstype, user } = args;
  const finish = (verdict: true | string, umount: string): Outcome =>
    verdict === true ? succeeded(ALREADY_MOUNTED, { umount }) : failed(verdict, mountAt(name) ? {} : { umount });
  if (!/^(?:nfs$|cvfs$|fuse)/.test(fstype)) return finish(remount(context, args), `Forced remount because ${reason}`);
  // These filesystems take new options only when they are mounted afresh.
  if (unmount(context, { name, user }) === true)
    return finish(mount(context, args), `Forced unmount and mount because ${reason}`);
  const verdict = unmount(context, { name, user }, true);
  if (verdict !== true) return failed(`Unable to unmount ${name}: ${verdict}.`);
  return finish(
    mount(context, args),
    `Forced a lazy unmount and mount because the previous unmount failed and because the ${reason}`,
  );
}

function planOptions(context: Context, args: Wanted, current: Mount): Plan | undefined {
  const missing = missingOptions(args.opts, current, args);
  const dropped = textsAt(cachedMount(context, current.path), 'opts').filter((option) => !args.opts.includes(option));
  if (missing.length + dropped.length === 0) return undefined;
  const reason = `options (${listOptions(missing.length > 0 ? missing : dropped)}) changed`;
  return { comment: `Remount would be forced because ${reason}`, apply: () => applyOptions(context, args, reason) };
}

/** Follows a successful outcome with the change to fstab. */
export function withEntry(outcome: Outcome, edit: FstabEdit | undefined, whenPresent = ''): Outcome {
  if (!edit || !outcome.result) return outcome;
  if (edit.verdict === 'present') return { ...outcome, comment: outcome.comment + whenPresent };
  edit.write();
  const isNew = edit.verdict === 'new';
  const changes = (toValue(outcome.changes ?? dict()) as Dict).set('persist', isNew ? 'new' : 'update');
  return succeeded(`${outcome.comment}. ${isNew ? 'Added new entry to' : 'Updated the entry in'} the fstab.`, changes);
}

function fstabForecast({ name, mount: isMounted }: Wanted, { verdict }: FstabEdit): string {
  const unwritten = 'needs to be written to the fstab in order to be made persistent.';
  if (isMounted) return `${name} is mounted, but ${verdict === 'new' ? unwritten : 'its fstab entry must be updated.'}`;
  return verdict === 'new' ? `${name} ${unwritten}` : `The ${name} fstab entry must be updated.`;
}

/** `standsAlone` marks work whose forecast says nothing of fstab. */
function planMounting(
  context: StateContext,
  args: Wanted,
  current: Mount | undefined,
): { step: Step; standsAlone?: boolean } {
  if (!args.mount) return { step: current ? succeeded('') : planMountPoint(context, args) };
  if (!current) return { step: planMount(context, args), standsAlone: true };
  const replacement = planReplacement(context, args, current);
  const remounting = replacement && isPlan(replacement) ? undefined : planOptions(context, args, current);
  return remounting ? { step: remounting, standsAlone: true } : { step: replacement ?? succeeded(ALREADY_MOUNTED) };
}

function plan(context: StateContext, given: Wanted): Step {
  const blank = (['name', 'device', 'fstype'] as const).find((key) => given[key] === '');
  if (blank) return failed(`Must provide ${blank} to mount.mounted`);
  const current = mountAt(given.name);
  const args = { ...given, name: withoutTrailingSlash(given.name), opts: effectiveOptions(given, current) };
  const { device, fstype, mkmnt, opts } = args;
  const { step, standsAlone } = planMounting(context, args, current);
  const edit = args.persist ? planEntry(args.config, { ...args, opts: opts.join(',') }, args.match_on) : undefined;
  const apply = (): Outcome => {
    const outcome = isPlan(step) ? step.apply() : step;
    if (outcome.result && args.mount) cacheMount(context, realPath(args.name), { device, fstype, mkmnt, opts });
    return withEntry(outcome, edit, '. Entry already exists in the fstab.');
  };
  if (edit && edit.verdict !== 'present' && !standsAlone)
    return { comment: `${step.comment}. ${fstabForecast(args, edit)}`, apply };
  if (isPlan(step)) return { comment: step.comment, apply };
  // Nothing on the host is to change, but a real run brings the cache up to date.
  return context.test ? step : apply();
}

export const mounted = defineState({
  name: 'mount.mounted',
  doc: 'Keeps a device mounted at a path with the given options, and listed in fstab unless `persist` is False. When watching, it remounts.',
  params,
  plan: (context, args) => guarded(() => plan(context, args)),
  onWatch: (context, args) => ({
    comment: `${args.name} would be remounted`,
    apply() {
      const verdict = remount(context, { ...args, mkmnt: false });
      return verdict === true
        ? succeeded(`${args.name} remounted`)
        : failed(`${args.name} failed to remount: ${verdict}`);
    },
  }),
});
