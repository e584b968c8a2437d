import { closeSync, openSync, readSync, realpathSync, rmSync, statSync } from 'node:fs';
import { basename, isAbsolute, normalize, relative } from 'node:path';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { dict, fnmatch, numberAt } from '@brine/values';
import { isDirectory, isFile, walk } from '../file/paths.ts';

const DEFAULT_CHUNK_BYTES = 256 * 1024;

function refuse(context: Context, reason: string): false {
  context.log.error(`cp.push: ${reason}`);
  return false;
}

export const push = defineFunction({
  name: 'cp.push',
  doc: 'Uploads a file to `minions/ID/files` in the cache of a master that has `file_recv` on. It is stored under its own path, or under `upload_path`.',
  params: {
    path: param.text(),
    keep_symlinks: param.flag(false),
    upload_path: param.text(null),
    remove_source: param.flag(false),
  },
  run(context, { path, keep_symlinks, upload_path, remove_source }) {
    if (!isAbsolute(path) || path.includes('../') || upload_path?.includes('../')) {
      return refuse(context, "the path must be absolute, and neither it nor upload_path may hold '../'");
    }
    if (!isFile(path)) return refuse(context, `${path} is not a file`);
    const source = keep_symlinks ? path : realpathSync(path);
    if (!upload(context, source, upload_path || source)) {
      return refuse(context, `the master refused ${path}; check its file_recv and file_recv_max_size options`);
    }
    if (remove_source) rmSync(source);
    return true;
  },
});

function upload({ master, opts }: Context, source: string, name: string): boolean {
  if (!master) throw new CommandError('cp.push needs a master');
  const load = { id: opts.get('id'), path: normalize(name).split('/').filter(Boolean), size: statSync(source).size };
  const buffer = Buffer.allocUnsafe(numberAt(opts, 'file_buffer_size') ?? DEFAULT_CHUNK_BYTES);
  const fd = openSync(source, 'r');
  try {
    for (let loc = 0; ; ) {
      const count = readSync(fd, buffer);
      if (count === 0 && loc > 0) return true;
      if (master.request('_file_recv', dict({ ...load, loc, data: buffer.subarray(0, count) })) !== true) return false;
      if (count === 0) return true;
      loc += count;
    }
  } finally {
    closeSync(fd);
  }
}

export const pushDir = defineFunction({
  name: 'cp.push_dir',
  doc: 'Uploads the files below a folder as `cp.push` does; with `glob`, only those whose names match. Gives False if there are none.',
  params: { path: param.text(), glob: param.text(null), upload_path: param.text(null) },
  run(context, { path, glob, upload_path }) {
    if (!isAbsolute(path) || path.includes('../') || !isDirectory(path)) {
      return push.call(context, { path, upload_path });
    }
    const folder = realpathSync(path);
    const files = filesBelow(folder).filter((file) => glob === null || fnmatch(basename(file), glob));
    const uploadPath = (file: string): string | null => upload_path && `${upload_path}/${relative(folder, file)}`;
    return files.length > 0 && files.every((file) => push.call(context, { path: file, upload_path: uploadPath(file) }));
  },
});

/** Every file below a folder, or none if it does not exist. Links to folders are not followed. */
export function filesBelow(folder: string): string[] {
  return [...walk(folder)].flatMap((level) => level.files).filter((path) => isFile(path));
}
