import { basename } from 'node:path';
import { type Args, InvocationError, param } from '@brine/plugin';
import { str } from '@brine/values';
import { optional } from './config.ts';
import { defineGitFunction } from './define.ts';
import { type Git, inHome } from './git.ts';
import {
  account,
  identity,
  ignore_retcode,
  keywordsOnly,
  options,
  optionsParam,
  output_encoding,
  refParam,
} from './params.ts';

// The functions that change a local repository.

const cwd = param.text();
const ending = { ignore_retcode, output_encoding };
const common = { ...options, ...account, ...ending };

export const initParams = { template: param.text(null), separate_git_dir: param.text(null), shared: param.value(null) };

export function initialize(git: Git, args: Args<typeof initParams> & { bare: boolean }, opts: string[] = []): string {
  // YAML reads the mode 0660 as the number 660.
  const shared = typeof args.shared === 'number' ? `0${args.shared}` : str(args.shared).toLowerCase();
  const words = [
    ...(args.bare ? ['--bare'] : []),
    ...optional(args.template).map((path) => `--template=${path}`),
    ...optional(args.separate_git_dir).map((path) => `--separate-git-dir=${path}`),
    ...(args.shared === null ? [] : [`--shared=${shared}`]),
  ];
  return git.at(null).run('init', ...words, ...opts, git.cwd ?? '');
}

export const changingFunctions = [
  defineGitFunction({
    name: 'git.init',
    doc: 'Creates an empty repository.',
    params: { cwd, bare: param.flag(false), ...initParams, ...common },
    run: (git, args) => initialize(git, args, args.opts),
  }),
  defineGitFunction({
    name: 'git.add',
    doc: 'Stages a file.',
    params: { cwd, filename: param.text(), ...common },
    run: (git, { filename, opts }) => git.run('add', '--verbose', ...opts, '--', filename),
  }),
  defineGitFunction({
    name: 'git.rm',
    doc: 'Removes a file from the index and the working tree.',
    params: { cwd, filename: param.text(), ...common },
    run: (git, { filename, opts }) => git.run('rm', ...opts, '--', filename),
  }),
  defineGitFunction({
    name: 'git.commit',
    doc: 'Commits what is staged, or one file.',
    params: { cwd, message: param.text(), ...options, ...account, filename: param.text(null), ...ending },
    run: (git, { message, opts, filename }) =>
      git.run('commit', '-m', message, ...opts, ...(filename ? ['--', filename] : [])),
  }),
  defineGitFunction({
    name: 'git.branch',
    doc: 'Creates a branch, or with `opts` changes or deletes one.',
    params: { cwd, name: refParam(null), ...common },
    run(git, { name, opts }) {
      git.run('branch', ...opts, ...optional(name));
      return true;
    },
  }),
  defineGitFunction({
    name: 'git.checkout',
    doc: 'Checks out a revision.',
    params: { cwd, rev: refParam(null), force: param.flag(false), ...common },
    run(git, { rev, force, opts }) {
      if (rev === null && !opts.includes('-b') && !opts.includes('-B')) {
        throw new InvocationError("'rev' argument is required unless -b or -B in opts");
      }
      return git.report('checkout', ...(force ? ['--force'] : []), ...opts, ...optional(rev));
    },
  }),
  defineGitFunction({
    name: 'git.discard_local_changes',
    doc: 'Undoes the unstaged changes below a path.',
    params: { cwd, path: param.text('.'), ...account, ...ending },
    run: (git, { path }) => git.report('checkout', '--', path),
  }),
  defineGitFunction({
    name: 'git.merge',
    doc: 'Merges a revision into the current branch.',
    params: { cwd, rev: refParam(null), ...options, ...account, identity, ...ending },
    run: (git, { rev, opts }) => git.run('merge', ...opts, ...optional(rev)),
  }),
  defineGitFunction({
    name: 'git.rebase',
    doc: 'Rebases the current branch onto a revision.',
    params: { cwd, rev: { ...optionsParam, fallback: 'master' }, ...common },
    run(git, { rev, opts }) {
      if (opts.includes('-i') || opts.includes('--interactive')) {
        throw new InvocationError('Interactive rebases are not supported');
      }
      return git.run('rebase', ...opts, '--', ...rev);
    },
  }),
  defineGitFunction({
    name: 'git.reset',
    doc: 'Runs `git reset` with `opts`.',
    params: { cwd, ...options, ...account, identity, ...ending },
    run: (git, { opts }) => git.run('reset', ...opts),
  }),
  defineGitFunction({
    name: 'git.stash',
    doc: 'Runs an action of `git stash`.',
    params: { cwd, action: refParam('save'), ...common },
    run: (git, { action, opts }) => git.run('stash', action, ...opts),
  }),
  defineGitFunction({
    name: 'git.symbolic_ref',
    doc: 'Reads a symbolic ref, or with `value` sets it.',
    params: { cwd, ref: refParam(), value: refParam(null), ...common },
    run: (git, { ref, value, opts }) => git.run('symbolic-ref', ...opts, ref, ...optional(value)),
  }),
  defineGitFunction({
    name: 'git.tag',
    doc: 'Creates a tag, which a `message` makes an annotated one, or with `opts=-d` deletes one.',
    params: { cwd, name: refParam(), ref: refParam('HEAD'), message: param.text(null), ...common },
    run(git, { name, ref, message, opts }) {
      const deletes = opts.includes('-d') || opts.includes('--delete');
      const words = opts.filter((word) => word !== '-a' && word !== '--annotate');
      return git.report(
        'tag',
        ...(message === null ? [] : ['-a', '-m', message]),
        ...words,
        name,
        ...(deletes ? [] : [ref]),
      );
    },
  }),
  defineGitFunction({
    name: 'git.archive',
    doc: "Writes a revision's files to a tar or zip archive, by default within a folder named as the repository is.",
    params: {
      ...{ cwd, output: param.text(), rev: refParam('HEAD'), prefix: param.text(null), git_opts: optionsParam },
      ...{ ...account, ...ending, ...keywordsOnly, format: param.text(null) },
    },
    run(git, { cwd, output, rev, prefix, format, user }) {
      const words = [`--prefix=${prefix ?? `${basename(cwd)}/`}`, ...(format ? [`--format=${format}`] : [])];
      git.run('archive', ...words, '--output', inHome(output, user), rev);
      return true;
    },
  }),
];
