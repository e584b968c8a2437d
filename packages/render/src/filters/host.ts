import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { findUser, listDirIfExists, statIfExists, which } from '@brine/host';
import { type Callable, define, defineWithContext, toPlain } from '@brine/jinja';
import { type Dict, PyError, str, truthy } from '@brine/values';
import { hexDigest } from '../hashing.ts';
import { joinPath } from '../paths.ts';
import { looksBinary } from '../source.ts';
import { contextOf, integer, text } from './arguments.ts';

/** Filters about paths, and those that look at the host that renders the template. */
export function hostFilters(): Callable[] {
  return [
    define('path_join', ['*parts', '**kwargs'], (parts, kwargs) => {
      // Paths here are always POSIX paths, so `use_posixpath` changes nothing.
      const stray = kwargs.keys().find((key) => key !== 'use_posixpath');
      if (stray !== undefined)
        throw new PyError('TypeError', `path_join() got an unexpected keyword argument '${str(stray)}'`);
      return joinPath(parts.map(text));
    }),
    define('which', ['exe'], (program) => (truthy(program) ? (which(text(program)) ?? null) : null)),
    define('get_uid', ['user'], (user) => (user === null ? process.geteuid?.() : findUser(text(user))?.uid) ?? null),
    define('is_empty', ['filename'], (path) => statIfExists(text(path))?.size === 0),
    define(
      'is_text_file',
      ['fp_', ['blocksize', 512]],
      (path, size) => startsBinary(text(path), integer(size)) === false,
    ),
    define('is_bin_file', ['path'], (path) => startsBinary(text(path), 2048) === true),
    define('list_files', ['directory'], (folder) => [text(folder), ...pathsBelow(text(folder), new Set())]),
    define('file_hashsum', ['path', ['form', 'sha256']], (path, form) => {
      if (!statIfExists(text(path))?.isFile()) throw new PyError('FileNotFoundError', `No such file: '${text(path)}'`);
      return hexDigest(text(form), readFileSync(text(path)));
    }),
    defineWithContext('http_query', ['*args', '**kwargs'], (call, args, kwargs) =>
      contextOf(call).call('http.query', args.map(toPlain), toPlain(kwargs) as Dict),
    ),
  ];
}

/** Undefined for anything but a regular file. */
function startsBinary(path: string, size: number): boolean | undefined {
  if (!statIfExists(path)?.isFile()) return undefined;
  const fd = openSync(path, 'r');
  try {
    const block = Buffer.alloc(size);
    return looksBinary(block.subarray(0, readSync(fd, block)));
  } finally {
    closeSync(fd);
  }
}

/** Follows links to folders, but enters each folder once. */
function pathsBelow(folder: string, entered: Set<string>): string[] {
  const stats = statIfExists(folder);
  const identity = `${stats?.dev}:${stats?.ino}`;
  if (!stats?.isDirectory() || entered.has(identity)) return [];
  entered.add(identity);
  const prefix = folder.endsWith('/') ? folder : `${folder}/`;
  return listDirIfExists(folder).flatMap((name) => [prefix + name, ...pathsBelow(prefix + name, entered)]);
}
