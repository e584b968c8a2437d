import {
  type Context,
  defineState,
  failed,
  type Outcome,
  param,
  reporting,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import type { Dict } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { realPath } from '../../file/paths.ts';
import { blockDevices } from '../disk/blkid.ts';
import { mount, swapStats, switchSwap, unmount } from './actions.ts';
import { cacheMount } from './cache.ts';
import { hasEntry, planEntry, removeEntry } from './fstab.ts';
import { mounted, withEntry } from './mounted.ts';
import { configParam, matchOnParam, optionsParam, withoutTrailingSlash } from './params.ts';
import { mountAt } from './table.ts';

const unmounted = defineState({
  name: 'mount.unmounted',
  doc: 'Keeps a path unmounted. With `persist`, its entry leaves fstab too.',
  params: {
    name: param.text(),
    device: param.text(null),
    config: configParam,
    persist: param.flag(false),
    user: param.text(null),
    kwargs: param.ignoredKeywords(),
  },
  plan: (context, { name, device, config, persist, user }) =>
    guarded(() => {
      if (name === '') return failed('Must provide name to mount.unmounted');
      const path = withoutTrailingSlash(name);
      const isMounted = mountAt(path) !== undefined;
      const isListed = persist && hasEntry(config, path, device);
      const whyUnlisted = (): string =>
        `. fstab entry ${hasEntry(config, path) ? `for device ${device} ` : ''}not found`;
      const summary = `Target was ${isMounted ? 'successfully' : 'already'} unmounted`;
      const comment = summary + (isListed ? '. Removed target from fstab' : persist ? whyUnlisted() : '');
      if (!isMounted && !isListed) return succeeded(comment);
      return {
        comment: `Mount point ${name} ${isMounted ? 'is mounted but should not be' : `is unmounted but needs to be purged from ${config} to be made persistent`}`,
        foresee: reporting({ umount: isMounted || undefined, persist: isListed ? 'purged' : undefined }),
        apply() {
          // By path, since the device may be mounted elsewhere too.
          const verdict = isMounted ? unmount(context, { name: path, user }) : true;
          if (verdict !== true) return failed(verdict);
          cacheMount(context, realPath(path), undefined);
          if (isListed) removeEntry(config, path, device);
          return succeeded(comment, { umount: isMounted || undefined, persist: isListed ? 'purged' : undefined });
        },
      };
    }),
});

function activate(context: Context, name: string): Outcome {
  const verdict = switchSwap(context, 'swapon', name);
  const stats = swapStats(context, name);
  if (stats !== undefined) return succeeded(`Swap ${name} activated`, stats as Dict);
  return failed(`Swap ${name} failed to activate${verdict === true ? '' : `: ${verdict}`}`);
}

const swap = defineState({
  name: 'mount.swap',
  doc: 'Keeps a swap device or file in use, and listed in fstab unless `persist` is False.',
  params: { name: param.text(), persist: param.flag(true), config: configParam },
  plan: (context, { name, persist, config }) =>
    guarded(() => {
      const entry = { device: name, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
      const edit = persist ? planEntry(config, entry, ['device']) : undefined;
      if (swapStats(context, name) === undefined) {
        return {
          comment: `Swap ${name} is set to be activated`,
          apply: () => withEntry(activate(context, name), edit),
        };
      }
      const active = succeeded(`Swap ${name} already active`);
      if (!edit || edit.verdict === 'present') return active;
      return {
        comment: `Swap ${name} is set to be added to the fstab and to be activated`,
        apply: () => withEntry(active, edit),
      };
    }),
});

/** Names a device by its path, or by a tag such as `uuid` or `label`. */
function deviceSpec(context: Context, name: string, by: string | null): string {
  const tag = by?.toUpperCase();
  if (!tag || name.startsWith(tag === 'DEVICE' ? '/' : `${tag}=`)) return name;
  const [found, another] = blockDevices(context, name.startsWith('/') ? { device: name } : { token: name });
  const value = tag === 'DEVICE' ? found?.[0] : found?.[1].get(tag);
  if (another || value === undefined) throw new StateFailure(`Device ${name} cannot be converted to ${by}`);
  return tag === 'DEVICE' ? value : `${tag}=${value}`;
}

const fstabPresent = defineState({
  name: 'mount.fstab_present',
  doc: 'Keeps an entry for the device `name` in fstab, and mounts it when the entry is new. `mount_by` names the device by `uuid`, `label`, `partuuid`, `partlabel` or `device`.',
  params: {
    name: param.text(),
    fs_file: param.text(),
    fs_vfstype: param.text(),
    fs_mntops: optionsParam('defaults'),
    fs_freq: param.text('0'),
    fs_passno: param.text('0'),
    mount_by: param.text(null),
    config: configParam,
    mount: param.flag(true),
    match_on: matchOnParam,
    not_change: param.flag(false),
    // Only AIX uses it.
    fs_mount: param.value(true),
  },
  plan: (context, args) =>
    guarded(() => {
      const { name, config, fs_vfstype: fstype, fs_mntops: opts } = args;
      const target = {
        name: withoutTrailingSlash(args.fs_file),
        device: deviceSpec(context, name, args.mount_by),
        fstype,
      };
      const entry = { ...target, opts: opts.join(','), dump: args.fs_freq, pass_num: args.fs_passno };
      const { verdict, write } = planEntry(config, entry, args.match_on, args.not_change);
      const about = (fate: string): string => `${target.name} entry ${fate} in ${config}.`;
      if (verdict === 'present') return succeeded(about(context.test ? 'is already' : 'was already'));
      const willMount = verdict === 'new' && args.mount && fstype !== 'swap';
      return {
        comment:
          about(verdict === 'new' ? 'will be written' : 'will be updated') +
          (willMount ? `\nWill mount ${name} on ${target.name}` : ''),
        foresee: reporting({ persist: verdict }),
        apply() {
          write();
          const [comment, changes] = [about(verdict === 'new' ? 'added' : 'updated'), { persist: verdict }];
          if (!willMount) return succeeded(comment, changes);
          const mounting = mountAt(target.name) ? true : mount(context, { ...target, opts });
          if (mounting === true) return succeeded(`${comment}\nMounted ${name} on ${target.name}`, changes);
          return failed(`${comment}\nError while mounting ${mounting.replace(/^mount:/, '')}`, changes);
        },
      };
    }),
});

const fstabAbsent = defineState({
  name: 'mount.fstab_absent',
  doc: 'Removes the entry for a device and mount point from fstab, without unmounting it.',
  params: { name: param.text(), fs_file: param.text(), mount_by: param.text(null), config: configParam },
  plan: (context, { name, fs_file, mount_by, config }) =>
    guarded(() => {
      const path = withoutTrailingSlash(fs_file);
      const device = hasEntry(config, path) ? deviceSpec(context, name, mount_by) : name;
      if (!hasEntry(config, path, device)) return succeeded(`${path} entry is already missing in ${config}.`);
      return {
        comment: `${path} entry will be removed from ${config}.`,
        foresee: reporting({ persist: 'removed' }),
        apply() {
          removeEntry(config, path, device);
          return succeeded(`${path} entry removed from ${config}.`, { persist: 'removed' });
        },
      };
    }),
});

export const mountStates = [mounted, unmounted, swap, fstabPresent, fstabAbsent];
