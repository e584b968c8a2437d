import { randomUUID } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { findUser, groupIdsOf, isInside } from '@brine/host';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { compareText } from '@brine/values';
import { runProgramAs } from '../cmd/run-as.ts';
import { attempt } from '../file/errors.ts';
import { exists, isAbsolute, isDirectory, sortedNames } from '../file/paths.ts';
import { fetchSource, forgetDownload, isRemote, redactUrl, resolveSourceHash } from '../file/source/index.ts';
import { expandSources, namesParam, needs, rendered, runas, template, unzipParams } from './commands.ts';
import { contentsOf, guessFormat, refuseEscapes } from './members.ts';
import { describedFolders, trimmed } from './open.ts';
import { deliver } from './staging.ts';
import { listTar } from './tar.ts';
import { extractZip, withImpliedFolders, zipMembers } from './zip.ts';
import { readZip } from './zip-reader.ts';

const fetching = { saltenv: param.text('base'), source_hash: param.text(null), use_etag: param.flag(false) };

interface Fetching {
  readonly name: string;
  readonly clean: boolean;
  readonly saltenv: string;
  readonly source_hash: string | null;
  readonly use_etag: boolean;
}

/** `clean` removes a download afterwards, but never a file that is the user's own. */
function withArchive<T>(context: Context, args: Fetching, read: (path: string) => T): T {
  const { name, saltenv } = args;
  const digest = args.source_hash ? resolveSourceHash(context, args.source_hash, { saltenv, source: name }) : undefined;
  const path = fetchSource(context, name, { saltenv, digest, useEtag: args.use_etag });
  if (!path) throw new CommandError(`Failed to cache ${redactUrl(name)}`);
  const result = read(resolve(path));
  if (args.clean && isRemote(name)) forgetDownload(context.opts, name, saltenv);
  return result;
}

const list = defineFunction({
  name: 'archive.list',
  doc: 'Lists the members of a tar or zip archive; with `verbose`, by type. `options` is a decompressing command.',
  params: {
    name: param.text(),
    archive_format: param.text(null),
    options: param.text(null),
    strip_components: param.integer(null),
    clean: param.flag(false),
    verbose: param.flag(false),
    ...fetching,
  },
  run(context, args) {
    const format = args.archive_format || guessFormat(args.name.replace(/[?#].*/s, ''));
    if (!format) throw new CommandError("Unable to guess archive format, please pass an 'archive_format' argument.");
    if (format !== 'tar' && format !== 'zip') throw new CommandError(`Unsupported archive format '${format}'`);
    const strip = args.strip_components ?? 0;
    if (strip < 0) throw new CommandError("'strip_components' must be a positive integer");
    const members = withArchive(context, args, (path) =>
      attempt(`Unable to list contents of ${redactUrl(args.name)}`, () =>
        format === 'tar' ? listTar(path, args.options) : withImpliedFolders(zipMembers(readZip(path))),
      ),
    );
    const contents = contentsOf(members, strip);
    return args.verbose ? contents : [...contents.dirs, ...contents.files, ...contents.links].sort(compareText);
  },
});

const isEncrypted = defineFunction({
  name: 'archive.is_encrypted',
  doc: 'Tells whether a zip archive needs a password.',
  params: { name: param.text(), clean: param.flag(false), ...fetching },
  run: (context, args) => withArchive(context, args, (path) => readZip(path).some(({ encrypted }) => encrypted)),
});

/** Runs `action` with a user's rights to files. */
function actingAs<T>(name: string | null, action: () => T): T {
  const user = name ? findUser(name) : undefined;
  if (name && !user) throw new InvocationError(`User '${name}' does not exist`);
  const [uid, gid, groups] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0, process.getgroups?.() ?? []];
  if (!user || user.uid === uid) return action();
  if (uid !== 0) throw new CommandError('Only a minion that runs as root can act as another user');
  try {
    process.setgroups?.(groupIdsOf(user));
    process.setegid?.(user.gid);
    process.seteuid?.(user.uid);
    return action();
  } finally {
    process.seteuid?.(uid);
    process.setegid?.(gid);
    process.setgroups?.(groups);
  }
}

const unzip = defineFunction({
  name: 'archive.unzip',
  doc: 'Unpacks a zip archive without the unzip program, and lists its members. A failure changes nothing.',
  params: {
    ...unzipParams,
    options: param.unsupported(null, 'only archive.cmd_unzip takes options'),
    extract_perms: param.flag(true),
  },
  run(context, args) {
    const path = rendered(context, args.zip_file, args.template);
    const destination = resolve(rendered(context, args.dest, args.template));
    const unpack = (): string[] => {
      const entries = readZip(path).filter(({ name }) => !args.excludes?.includes(name));
      const members = zipMembers(entries);
      refuseEscapes(members);
      const described = args.extract_perms ? describedFolders(members) : undefined;
      deliver({ destination, described }, (folder) => extractZip(entries, folder, args));
      return trimmed(
        members.map(({ name }) => name),
        args.trim_output,
      );
    };
    return actingAs(args.runas, () => attempt('Exception encountered unpacking zipfile', unpack));
  },
});

/** A file, or a folder with its files and then its folders, by names relative to `base`. */
function namesBelow(path: string, base: string): string[] {
  if (!isDirectory(path)) return exists(path) ? [relative(base, path)] : [];
  const children = sortedNames(path).map((name) => join(path, name));
  const ordered = [...children.filter((child) => !isDirectory(child)), ...children.filter(isDirectory)];
  return [`${relative(base, path) || '.'}/`, ...ordered.flatMap((child) => namesBelow(child, base))];
}

const zip = defineFunction({
  name: 'archive.zip',
  doc: 'Makes a new zip archive of files and folders, and lists its members. Their names are relative to `cwd`.',
  params: {
    zip_file: param.text(),
    sources: namesParam(),
    template,
    cwd: param.text(null),
    runas,
    zip64: param.flag(false),
  },
  unavailable: needs('zip'),
  run(context, args) {
    const sources = expandSources(
      args.sources.map((source) => rendered(context, source, args.template)),
      args.cwd,
    );
    if (!args.cwd && !sources.every(isAbsolute))
      throw new InvocationError("Relative paths require the 'cwd' parameter");
    if (args.cwd && !isAbsolute(args.cwd)) throw new InvocationError('cwd must be absolute');
    const paths = sources.map((source) => resolve(args.cwd ?? '/', source));
    const cwd = args.cwd && paths.every((path) => isInside(args.cwd ?? '/', path)) ? args.cwd : '/';
    const names = paths.flatMap((path) => namesBelow(path, cwd));
    const target = resolve(rendered(context, args.zip_file, args.template));
    const fresh = join(dirname(target), `.brine-${randomUUID()}.zip`);
    const input = names.join('\n');
    const { status, stdout, stderr } = runProgramAs('zip', ['-q', '-nw', '-MM', fresh, '-@'], {
      cwd,
      input,
      user: args.runas,
    });
    try {
      if (status !== 0) throw new CommandError(`Exception encountered creating zipfile: ${(stdout + stderr).trim()}`);
      renameSync(fresh, target);
    } finally {
      rmSync(fresh, { force: true });
    }
    return names;
  },
});

export const archiveFunctions = [list, isEncrypted, unzip, zip];
