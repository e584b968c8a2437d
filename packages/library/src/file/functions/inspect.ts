import * as fs from 'node:fs';
import { resolve } from 'node:path';
import { hashFile } from '@brine/fileserver';
import { listDirIfExists } from '@brine/host';
import { CommandError, InvocationError, param } from '@brine/plugin';
import { compareText, Dict, Float, int } from '@brine/values';
import { formatMode, groupNameOf, requireAbsolute, userNameOf } from '../access.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import {
  exists,
  expandGlob,
  expandVariables,
  isDirectory,
  isFile,
  isLink,
  reachableStats,
  realPath,
  sortedNames,
  walk,
} from '../paths.ts';
import { runReported } from '../programs.ts';

const params = { path: pathParam };

/** A broken link is described as itself. */
export function statsOf(path: string, followLinks: boolean): fs.Stats {
  const stats = reachableStats(path, followLinks) ?? reachableStats(path, false);
  if (!stats) throw new CommandError(`Path not found: ${path}`);
  return stats;
}

const KINDS = new Map([
  [fs.constants.S_IFDIR, 'dir'],
  [fs.constants.S_IFCHR, 'char'],
  [fs.constants.S_IFBLK, 'block'],
  [fs.constants.S_IFLNK, 'link'],
  [fs.constants.S_IFIFO, 'pipe'],
  [fs.constants.S_IFSOCK, 'socket'],
]);

export function kindOf(stats: fs.Stats): string {
  return KINDS.get(stats.mode & fs.constants.S_IFMT) ?? 'file';
}

const seconds = (milliseconds: number): Float => new Float(milliseconds / 1000);

export function requireDirectory(path: string): string {
  if (!isDirectory(path)) throw new InvocationError(`A valid directory was not specified: ${path}`);
  return path;
}

const ACCESS_MODES = new Map([
  ['f', 0],
  ['x', 1],
  ['w', 2],
  ['r', 4],
]);

/** The bits of `statvfs`'s `f_flag`, by mount option. */
const MOUNT_FLAGS: Readonly<Record<string, number>> = {
  ro: 1,
  nosuid: 2,
  nodev: 4,
  noexec: 8,
  sync: 16,
  mand: 64,
  noatime: 1024,
  nodiratime: 2048,
  relatime: 4096,
};

function statFilesystem(path: string) {
  const figures = runReported('stat', ['-f', '-c', '%a %f %b %s %d %c %S %l', '--', path]);
  if (figures.retcode !== 0) throw new CommandError(`Could not statvfs '${path}'`);
  const [f_bavail, f_bfree, f_blocks, f_bsize, f_ffree, f_files, f_frsize, f_namemax] = figures.stdout
    .split(' ')
    .map((figure) => int(BigInt(figure)));
  const options = runReported('findmnt', ['-n', '-o', 'OPTIONS', '-T', path]).stdout.split('\n').at(-1) ?? '';
  const f_flag = options.split(',').reduce((flags, option) => flags | (MOUNT_FLAGS[option] ?? 0), 0);
  return { f_bavail, f_bfree, f_blocks, f_bsize, f_favail: f_ffree, f_ffree, f_files, f_flag, f_frsize, f_namemax };
}

/** The files that a process has open, and its program. */
function filesOpenIn(pid: string): string[] {
  try {
    const links = [`/proc/${pid}/exe`, ...listDirIfExists(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)];
    return [...new Set(links.filter(isLink).map((link) => fs.readlinkSync(link)))]
      .filter((path) => path.startsWith('/') && exists(path))
      .sort(compareText);
  } catch {
    // The process has ended, or is not ours to look into.
    return [];
  }
}

export const inspectFunctions = [
  defineFileFunction({
    name: 'file.file_exists',
    doc: 'Whether a path is a regular file, or a link to one.',
    params,
    run: (_, { path }) => isFile(path),
  }),
  defineFileFunction({
    name: 'file.directory_exists',
    doc: 'Whether a path is a folder, or a link to one.',
    params,
    run: (_, { path }) => isDirectory(path),
  }),
  defineFileFunction({
    name: 'file.path_exists_glob',
    doc: 'Whether a shell pattern matches any path.',
    params,
    run: (_, { path }) => expandGlob(path).length > 0,
  }),
  defineFileFunction({
    name: 'file.is_link',
    doc: 'Whether a path is a symbolic link. The target is never touched, whatever `nostat` says.',
    params: { ...params, nostat: param.flag(false) },
    run: (_, { path }) => isLink(path),
  }),
  defineFileFunction({
    name: 'file.is_hardlink',
    doc: 'Whether a file has more than one name.',
    params,
    run(_, { path }) {
      const stats = reachableStats(requireAbsolute(path, 'Path to file must be absolute.'), false);
      return stats ? stats.nlink > 1 : {};
    },
  }),
  defineFileFunction({
    name: 'file.stats',
    doc: 'The owner, mode, times, size and type of a path, and its digest if `hash_type` is given.',
    params: { ...params, hash_type: param.text(null), follow_symlinks: param.flag(true) },
    run(_, { path, hash_type, follow_symlinks }) {
      const stats = statsOf(path, follow_symlinks);
      const { ino: inode, uid, gid, size } = stats;
      const times = { atime: seconds(stats.atimeMs), mtime: seconds(stats.mtimeMs), ctime: seconds(stats.ctimeMs) };
      const sum = hash_type ? hashFile(path, hash_type) : undefined;
      const target = follow_symlinks ? realPath(path) : resolve(path);
      return {
        inode,
        uid,
        gid,
        group: groupNameOf(gid),
        user: userNameOf(uid),
        ...times,
        size,
        mode: formatMode(stats.mode),
        sum,
        type: kindOf(stats),
        target,
      };
    },
  }),
  defineFileFunction({
    name: 'file.lstat',
    doc: "The system's own record of a path, without following a link. Empty if there is no such path.",
    params,
    run(_, { path }) {
      const stats = reachableStats(requireAbsolute(path, 'Path to file must be absolute.'), false);
      if (!stats) return {};
      const { gid: st_gid, mode: st_mode, nlink: st_nlink, size: st_size, uid: st_uid } = stats;
      return {
        st_atime: seconds(stats.atimeMs),
        st_ctime: seconds(stats.ctimeMs),
        st_gid,
        st_mode,
        st_mtime: seconds(stats.mtimeMs),
        st_nlink,
        st_size,
        st_uid,
      };
    },
  }),
  defineFileFunction({
    name: 'file.access',
    doc: 'Whether the minion can find (`f`), read (`r`), write (`w`) or run (`x`) a path.',
    params: { ...params, mode: param.value() },
    run(_, { path, mode }) {
      requireAbsolute(path, 'Path to link must be absolute.');
      const bits = [...ACCESS_MODES].find((pair) => pair.includes(mode as string))?.[1];
      if (bits === undefined) throw new InvocationError('Invalid mode specified.');
      try {
        fs.accessSync(path, bits);
        return true;
      } catch {
        return false;
      }
    },
  }),
  defineFileFunction({
    name: 'file.readlink',
    doc: 'The target of a symbolic link, or with `canonicalize` the real path that it leads to.',
    params: { ...params, canonicalize: param.flag(false) },
    run(_, args) {
      const path = expandVariables(args.path);
      requireAbsolute(path, `Path to link must be absolute: ${path}`);
      if (!isLink(path)) throw new InvocationError(`A valid link was not specified: ${path}`);
      return args.canonicalize ? realPath(path) : fs.readlinkSync(path);
    },
  }),
  defineFileFunction({
    name: 'file.readdir',
    doc: 'The names in a folder, after `.` and `..`.',
    params,
    run: (_, { path }) => [
      '.',
      '..',
      ...sortedNames(requireDirectory(requireAbsolute(path, 'Dir path must be absolute.'))),
    ],
  }),
  defineFileFunction({
    name: 'file.statvfs',
    doc: 'The sizes and free space of the filesystem that holds a path.',
    params,
    run: (_, { path }) => statFilesystem(requireAbsolute(path)),
  }),
  defineFileFunction({
    name: 'file.diskusage',
    doc: 'The total size in bytes of the files at or below a path. A file with several names counts once.',
    params,
    run(_, { path }) {
      const paths = isFile(path) ? [path] : [...walk(path)].flatMap(({ files }) => files);
      const sizes = new Map(
        paths.flatMap((each) => reachableStats(each) ?? []).map(({ dev, ino, size }) => [`${dev}:${ino}`, size]),
      );
      return [...sizes.values()].reduce((total, size) => total + size, 0);
    },
  }),
  defineFileFunction({
    name: 'file.open_files',
    doc: 'Each open file with the processes that hold it, or with `by_pid` each process with its files.',
    params: { by_pid: param.flag(false) },
    run(_, { by_pid }) {
      const pids = fs
        .readdirSync('/proc')
        .filter((name) => /^\d+$/.test(name))
        .map(Number)
        .sort((a, b) => a - b);
      const byPid = pids.map((pid) => [pid, filesOpenIn(String(pid))] as const);
      if (by_pid) return new Dict(byPid);
      const byPath = new Map<string, number[]>();
      for (const [pid, paths] of byPid) for (const path of paths) byPath.set(path, [...(byPath.get(path) ?? []), pid]);
      return new Dict(byPath);
    },
  }),
];
