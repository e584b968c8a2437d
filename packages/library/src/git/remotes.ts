import { join } from 'node:path';
import { CommandError, InvocationError, param } from '@brine/plugin';
import { Dict, dictAt } from '@brine/values';
import { redactUrl } from '../file/source/index.ts';
import { optional } from './config.ts';
import { remoteOf } from './credentials.ts';
import { defineGitFunction } from './define.ts';
import type { Git } from './git.ts';
import * as shared from './params.ts';
import { fetchRefs, remoteRefs, setRemoteUrl } from './queries.ts';

// The functions that name or reach another repository.

const { account, https, identity, ignore_retcode, options, output_encoding, refParam, saltenv } = shared;
const cwd = param.text();
const flag = param.flag(false);
const redact_auth = param.flag(true);
const ending = { ignore_retcode, output_encoding };
const connecting = { ...options, ...account, identity, ignore_retcode, saltenv, output_encoding };

function listRemotes(git: Git, redact: boolean): Dict {
  const remotes = new Dict();
  for (const [, name = '', url = '', use = ''] of git
    .run('remote', '--verbose')
    .matchAll(/^(\S+)\t(.*) \((fetch|push)\)/gm)) {
    remotes.set(name, (dictAt(remotes, name) ?? new Dict()).set(use, redact ? redactUrl(url) : url));
  }
  return remotes;
}

function describeRemote(git: Git, name: string, redact: boolean): Dict {
  const remote = dictAt(listRemotes(git, redact), name);
  if (!remote) throw new CommandError(`Remote '${name}' not present in git checkout located at ${git.cwd}`);
  return remote;
}

const NOT_STORED = "credentials are never stored in a remote's URL; use a git credential helper";
const storedCredential = param.unsupported(null, NOT_STORED);

export const remoteFunctions = [
  defineGitFunction({
    name: 'git.clone',
    doc: 'Clones a repository into `cwd`, or into `name` within it. Credentials are used but not stored.',
    params: {
      ...{ cwd, url: param.text(null), name: param.text(null), ...options, ...account, identity, ...https },
      ...{ ignore_retcode, saltenv, output_encoding },
    },
    settings: (args) => ({ remote: remoteOf(args.url ?? '', args.https_user, args.https_pass) }),
    run(git, { url, name, opts }) {
      if (!url) throw new InvocationError("Missing 'url' argument");
      git.at(null).run('clone', ...opts, '--', remoteOf(url).url, join(git.cwd ?? '', name ?? ''));
      return true;
    },
  }),
  defineGitFunction({
    name: 'git.fetch',
    doc: 'Fetches from a remote, and reports the new and updated branches and tags.',
    params: { cwd, remote: refParam(null), force: flag, refspecs: shared.commaListParam(null), ...connecting },
    run: (git, { remote, force, refspecs, opts }) =>
      fetchRefs(git, ...(force ? ['--force'] : []), ...opts, '--', ...optional(remote), ...(refspecs ?? [])),
  }),
  defineGitFunction({
    name: 'git.pull',
    doc: 'Runs `git pull`.',
    params: { cwd, ...connecting },
    run: (git, { opts }) => git.run('pull', ...opts),
  }),
  defineGitFunction({
    name: 'git.push',
    doc: 'Pushes a ref to a remote.',
    params: { cwd, remote: refParam(null), ref: refParam(null), ...connecting },
    run: (git, { remote, ref, opts }) => git.run('push', ...opts, ...optional(remote), ...optional(ref)),
  }),
  defineGitFunction({
    name: 'git.submodule',
    doc: 'Runs a command of `git submodule`.',
    params: { cwd, command: refParam(), ...connecting },
    run: (git, { command, opts }) => git.run('submodule', command, ...opts),
  }),
  defineGitFunction({
    name: 'git.ls_remote',
    doc: "Gives the ids of a remote's refs. The remote is a URL, or a name that the repository at `cwd` knows.",
    params: {
      ...{ cwd: param.text(null), remote: refParam('origin'), ref: refParam(null), ...options, ...account },
      ...{ identity, ...https, ...ending, saltenv },
    },
    settings: (args) => ({ remote: remoteOf(args.remote, args.https_user, args.https_pass) }),
    run: (git, { remote, ref, opts }) => new Dict(remoteRefs(git, ...opts, remoteOf(remote).url, ...optional(ref))),
  }),
  defineGitFunction({
    name: 'git.remote_refs',
    doc: 'Gives the ids of the refs at a URL: all of them, or only the branches or tags.',
    params: {
      ...{ url: refParam(), heads: flag, tags: flag, ...account, identity, ...https, ...ending, saltenv },
      ...{ ...shared.keywordsOnly, filter: refParam(null) },
    },
    settings: (args) => ({ remote: remoteOf(args.url, args.https_user, args.https_pass) }),
    run(git, { url, heads, tags, filter }) {
      const kinds = [...(heads ? ['--heads'] : []), ...(tags ? ['--tags'] : [])];
      return new Dict(remoteRefs(git, ...kinds, remoteOf(url).url, ...optional(filter)));
    },
  }),
  defineGitFunction({
    name: 'git.remotes',
    doc: 'Gives the fetch and push URLs of every remote.',
    params: { cwd, ...account, redact_auth, ...ending },
    run: (git, args) => listRemotes(git, args.redact_auth),
  }),
  defineGitFunction({
    name: 'git.remote_get',
    doc: 'Gives the fetch and push URLs of one remote.',
    params: { cwd, remote: refParam('origin'), ...account, redact_auth, ...ending },
    run: (git, args) => describeRemote(git, args.remote, args.redact_auth),
  }),
  defineGitFunction({
    name: 'git.remote_set',
    doc: 'Adds a remote or replaces its URLs, and gives them.',
    params: {
      ...{ cwd, url: param.text(), remote: refParam('origin'), ...account },
      ...{ https_user: storedCredential, https_pass: storedCredential, push_url: param.text(null) },
      ...{ push_https_user: storedCredential, push_https_pass: storedCredential, ...ending },
    },
    run(git, { url, remote, push_url }) {
      if ([url, push_url ?? ''].some((each) => remoteOf(each).url !== each))
        throw new InvocationError(`In Brine, ${NOT_STORED}`);
      setRemoteUrl(git, remote, url);
      git.attempt('config', '--unset-all', `remote.${remote}.pushurl`);
      if (push_url) git.run('remote', 'set-url', '--push', '--', remote, push_url);
      return describeRemote(git, remote, true);
    },
  }),
];
