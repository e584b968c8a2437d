import { which } from '@brine/host';
import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, truthy } from '@brine/values';
import { runTool } from '../../service/tools.ts';
import { blockDevices } from '../disk/blkid.ts';
import { mount, remount, swapStats, switchSwap, unmount } from './actions.ts';
import { cachedMount, cacheMount } from './cache.ts';
import { planEntry, readFstab, removeEntry } from './fstab.ts';
import { configParam, matchOnParam, optionsParam } from './params.ts';
import {
  activeSwaps,
  displayedSources,
  escapeField,
  listMountRows,
  listMounts,
  mountAt,
  mountHolding,
  splitOptions,
  unescapeField,
} from './table.ts';

function briefTable(context: Context): Dict {
  const sources = displayedSources(context);
  return new Dict(
    listMountRows().map(([device, path = '', fstype, opts]) => [
      path,
      dict({ device, alt_device: sources.get(unescapeField(path)) ?? null, fstype, opts: splitOptions(opts) }),
    ]),
  );
}

function extendedTable(context: Context): Dict {
  const [sources, devices] = [displayedSources(context), blockDevices(context)];
  return new Dict(
    listMounts().map(({ path, device, fstype, opts, superopts, origin: [mountid, parentid, number = '', root] }) => {
      const [major, minor] = number.split(':');
      const tags = devices.get(device);
      const names = { device: device.replaceAll(' ', '\\ '), alt_device: sources.get(path) ?? null };
      const labels = {
        device_uuid: tags?.get('UUID')?.toLowerCase() ?? null,
        device_label: tags?.get('LABEL') ?? null,
      };
      return [
        escapeField(path),
        dict({ mountid, parentid, major, minor, root, opts, fstype, ...names, superopts, ...labels }),
      ];
    }),
  );
}

const name = param.text();
const mountParams = {
  mkmnt: param.flag(false),
  fstype: param.text(''),
  opts: optionsParam('defaults'),
  user: param.text(null),
};
const util = param.unsupported('mount', 'disk images are not mounted through guestfs or qemu-nbd');

export const mountFunctions = [
  defineFunction({
    name: 'mount.active',
    doc: "Describes what is mounted at each path. `extended` adds the kernel's ids, and each device's UUID and label.",
    params: { extended: param.flag(false) },
    run: (context, { extended }) => (extended ? extendedTable(context) : briefTable(context)),
  }),
  defineFunction({
    name: 'mount.is_mounted',
    doc: 'Tells whether something is mounted at a path.',
    params: { name },
    run: (_, args) => mountAt(unescapeField(args.name)) !== undefined,
  }),
  defineFunction({
    name: 'mount.get_mount_from_path',
    doc: 'Returns the mount point of the filesystem that holds a path.',
    params: { path: param.text() },
    run: (_, { path }) => mountHolding(path)?.path ?? '/',
  }),
  defineFunction({
    name: 'mount.get_device_from_path',
    doc: 'Returns the device of the filesystem that holds a path.',
    params: { path: param.text() },
    run: (_, { path }) => mountHolding(path)?.device ?? null,
  }),
  defineFunction({
    name: 'mount.mount',
    doc: "Mounts a device at a path or, without a device, what fstab has for the path. It returns True, or mount's complaint.",
    params: { name, device: param.value(false), ...mountParams, util },
    run: (context, args) =>
      mount(context, { ...args, device: truthy(args.device) ? param.text().convert(args.device) : undefined }),
  }),
  defineFunction({
    name: 'mount.remount',
    doc: 'Applies new options to a mount, or mounts it if need be.',
    params: { name, device: param.text(), ...mountParams },
    run: remount,
  }),
  defineFunction({
    name: 'mount.umount',
    doc: "Unmounts a path. It returns True, or umount's complaint.",
    params: { name, device: param.text(null), user: param.text(null), util, lazy: param.flag(false) },
    run: (context, args) => unmount(context, { ...args, device: args.device ?? undefined }, args.lazy),
  }),
  defineFunction({
    name: 'mount.fstab',
    doc: 'Returns the entries of fstab by mount point. One that repeats gains an underscore.',
    params: { config: configParam },
    run(_, { config }) {
      const entries = new Dict();
      for (const { name: path, device, fstype, opts, dump, pass_num } of readFstab(config)) {
        let key = path;
        while (entries.has(key)) key += '_';
        entries.set(key, dict({ device, fstype, opts: opts.split(','), dump, pass: pass_num }));
      }
      return entries;
    },
  }),
  defineFunction({
    name: 'mount.set_fstab',
    doc: 'Adds or updates an entry of fstab, and returns `new`, `change` or `present`. `match_on` names the fields that identify the entry.',
    params: {
      name,
      device: param.text(),
      fstype: param.text(),
      opts: optionsParam('defaults'),
      dump: param.text('0'),
      pass_num: param.text('0'),
      config: configParam,
      test: param.flag(false),
      match_on: matchOnParam,
      not_change: param.flag(false),
      kwargs: param.ignoredKeywords(),
    },
    run(_, args) {
      const edit = planEntry(args.config, { ...args, opts: args.opts.join(',') }, args.match_on, args.not_change);
      if (!args.test) edit.write();
      return edit.verdict;
    },
  }),
  defineFunction({
    name: 'mount.rm_fstab',
    doc: 'Removes the entry for a mount point and device from fstab.',
    params: { name, device: param.value(), config: configParam },
    run(_, args) {
      removeEntry(args.config, args.name, param.text(null).convert(args.device));
      return true;
    },
  }),
  defineFunction({
    name: 'mount.swaps',
    doc: 'Describes the swap areas that are in use.',
    params: {},
    run: activeSwaps,
  }),
  defineFunction({
    name: 'mount.swapon',
    doc: 'Starts using a swap area, and returns its figures. The result is empty if that fails.',
    params: { name, priority: param.text(null) },
    run(context, args) {
      const isNew = swapStats(context, args.name) === undefined;
      const verdict = isNew ? switchSwap(context, 'swapon', args.name, args.priority) : true;
      if (verdict !== true) context.warn(verdict);
      const stats = swapStats(context, args.name);
      return stats === undefined ? {} : { stats, new: isNew };
    },
  }),
  defineFunction({
    name: 'mount.swapoff',
    doc: 'Stops using a swap area, and tells whether that worked. It is None if the area was not in use.',
    params: { name },
    run: (context, args) =>
      swapStats(context, args.name) === undefined ? null : switchSwap(context, 'swapoff', args.name) === true,
  }),
  defineFunction({
    name: 'mount.is_fuse_exec',
    doc: 'Tells whether a program is linked against the FUSE library.',
    params: { cmd: param.text() },
    run(context, { cmd }) {
      const path = which(cmd);
      return path !== undefined && runTool(context, ['ldd', '--', path]).stdout.includes('libfuse');
    },
  }),
  defineFunction({
    name: 'mount.read_mount_cache',
    doc: 'Returns how `mount.mounted` last mounted a path.',
    params: { name },
    run: (context, args) => cachedMount(context, args.name),
  }),
  defineFunction({
    name: 'mount.write_mount_cache',
    doc: 'Records how a path was mounted.',
    params: {
      real_name: name,
      device: param.value(),
      mkmnt: param.value(),
      fstype: param.value(),
      mount_opts: param.value(),
    },
    run(context, { real_name, device, fstype, mkmnt, mount_opts }) {
      cacheMount(context, real_name, { device, fstype, mkmnt, opts: mount_opts });
      return true;
    },
  }),
  defineFunction({
    name: 'mount.delete_mount_cache',
    doc: 'Forgets how a path was mounted.',
    params: { real_name: name },
    run(context, { real_name }) {
      cacheMount(context, real_name, undefined);
      return true;
    },
  }),
];
