import { join } from 'node:path';
import { InvocationError, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { isDirectory, isFile } from '../file/paths.ts';
import { optional } from './config.ts';
import { defineGitFunction } from './define.ts';
import { account, commaListParam, ignore_retcode, keywordsOnly, options, output_encoding, refParam } from './params.ts';
import { appendAt, refNames } from './queries.ts';

// The functions that only look at a local repository.

const cwd = param.text();
const flag = param.flag(false);
const common = { ...account, ignore_retcode, output_encoding };

const STATUS_NAMES = new Map(Object.entries({ M: 'modified', A: 'new', D: 'deleted', '??': 'untracked' }));

export const inspectingFunctions = [
  defineGitFunction({
    name: 'git.version',
    doc: "Gives git's version, as text or with `versioninfo` as a list.",
    params: { versioninfo: flag },
    run(git, { versioninfo }) {
      const version = git.run('--version').split(' ')[2] ?? 'unknown';
      return versioninfo ? version.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part)) : version;
    },
  }),
  defineGitFunction({
    name: 'git.current_branch',
    doc: 'Gives the name of the branch that is checked out, or `HEAD` if there is none.',
    params: { cwd, ...common },
    run: (git) => git.run('rev-parse', '--abbrev-ref', 'HEAD'),
  }),
  defineGitFunction({
    name: 'git.revision',
    doc: 'Gives the id that a revision stands for.',
    params: { cwd, rev: refParam('HEAD'), short: flag, ...common },
    run: (git, { rev, short }) => git.run('rev-parse', ...(short ? ['--short'] : []), rev),
  }),
  defineGitFunction({
    name: 'git.rev_parse',
    doc: 'Runs `git rev-parse`.',
    params: { cwd, rev: refParam(null), ...options, ...common },
    run: (git, { rev, opts }) => git.run('rev-parse', ...opts, ...optional(rev)),
  }),
  defineGitFunction({
    name: 'git.describe',
    doc: 'Names a revision after the nearest annotated tag, or else by its short id.',
    params: { cwd, rev: refParam('HEAD'), ...common },
    run: (git, { rev }) => git.run('describe', '--always', rev),
  }),
  defineGitFunction({
    name: 'git.list_branches',
    doc: 'Lists the local branches, or with `remote` those of the remotes.',
    params: { cwd, remote: flag, ...common },
    run: (git, { remote }) => refNames(git, remote ? 'remotes' : 'heads'),
  }),
  defineGitFunction({
    name: 'git.list_tags',
    doc: 'Lists the tags.',
    params: { cwd, ...common },
    run: (git) => refNames(git, 'tags'),
  }),
  defineGitFunction({
    name: 'git.is_worktree',
    doc: 'Tells whether a folder is in a working tree that `git worktree` has linked to another repository.',
    params: { cwd, ...account, output_encoding },
    run(git) {
      const folder = isDirectory(git.cwd ?? '') ? git.ask('rev-parse', '--absolute-git-dir') : null;
      return folder !== null && isFile(join(folder, 'commondir'));
    },
  }),
  defineGitFunction({
    name: 'git.status',
    doc: 'Lists the files that differ from the last commit, by kind of change.',
    params: { cwd, ...common },
    run(git) {
      const files = new Dict();
      // A rename or a copy is followed by the former name.
      const entries = git.run('status', '-z', '--porcelain').matchAll(/(?:([RC].) ([^\0]*)\0[^\0]*|(..) ([^\0]*))\0/g);
      for (const [, moved, newName, code = moved ?? '', name = newName ?? ''] of entries) {
        appendAt(files, STATUS_NAMES.get(code.trim()) ?? code.trim(), name);
      }
      return files;
    },
  }),
  defineGitFunction({
    name: 'git.diff',
    doc: 'Runs `git diff`, between revisions or, with `no_index`, between paths.',
    params: {
      ...{ cwd, item1: refParam(null), item2: refParam(null), ...options, ...account },
      ...{ no_index: flag, cached: flag, paths: commaListParam(null), output_encoding },
    },
    run(git, { item1, item2, opts, no_index, cached, paths }) {
      if (no_index && cached) throw new InvocationError("The 'no_index' and 'cached' options cannot be used together");
      const mode = no_index ? ['--no-index'] : cached ? ['--cached'] : [];
      const words = [
        'diff',
        ...opts,
        ...mode,
        ...optional(item1),
        ...optional(item2),
        ...(paths ? ['--', ...paths] : []),
      ];
      // With --no-index, status 1 says that there are differences.
      return (no_index && git.attempt(...words).stdout.trimEnd()) || git.run(...words);
    },
  }),
  defineGitFunction({
    name: 'git.merge_base',
    doc: 'Finds the common ancestor of revisions, or with `is_ancestor` tells whether the first leads to the second.',
    params: {
      ...{ cwd, refs: commaListParam(null), octopus: flag, is_ancestor: flag, independent: flag },
      ...{ fork_point: refParam(null), ...options, ...common, ...keywordsOnly, all: flag },
    },
    run(git, args) {
      const refs = (args.refs ?? []).map((ref) => ref.trim());
      const flags = (['all', 'octopus', 'independent'] as const)
        .filter((name) => args[name])
        .map((name) => `--${name}`);
      const words = [
        'merge-base',
        ...args.opts,
        ...flags,
        ...(args.fork_point ? ['--fork-point', args.fork_point] : []),
      ];
      if (!args.is_ancestor) {
        const bases = git.lines(...words, '--', ...refs);
        return args.all ? bases : (bases[0] ?? null);
      }
      if (refs.length !== 2) throw new InvocationError("Two refs/commits are required if 'is_ancestor' is True");
      return git.ask(...words, '--is-ancestor', '--', ...refs) !== null;
    },
  }),
];
