import {
  clearLock,
  configuredRemotes,
  distinctRemotes,
  type FetchOutcome,
  faultOf,
  fetchRemote,
  type Remote,
  setLock,
} from '@brine/fileserver';
import { readTextIfExists } from '@brine/host';
import { InvocationError, param } from '@brine/plugin';
import { compileGlob, Dict, dict, PyError, type Value } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

/** Tells the master that a runner has fetched, so that its alerts follow at once. */
export const GIT_FETCHED_TAG = 'brine/git/fetched';

/** Fetches each remote now. Gives what came of it, by the remote's folder. */
export function fetchNow(context: RunnerContext, remotes: readonly Remote[]): Map<string, FetchOutcome> {
  const outcomes = new Map<string, FetchOutcome>();
  for (const remote of distinctRemotes(remotes)) {
    const outcome = fetchRemote(remote);
    outcomes.set(remote.folder, outcome);
    if (isFetched(outcome)) continue;
    context.warn(
      `Cannot fetch the ${remote.role} remote '${remote.id}': ${outcome === 'locked' ? 'it is locked' : faultOf(remote)}`,
    );
    context.flagProblem();
  }
  if (remotes.length > 0) context.fire(GIT_FETCHED_TAG, new Dict());
  return outcomes;
}

export const isFetched = (outcome: FetchOutcome | undefined): boolean =>
  outcome === 'changed' || outcome === 'unchanged';

const LOCKING = {
  set: { act: setLock, verb: 'Set', key: 'locked', otherwise: 'No locks were set' },
  clear: { act: clearLock, verb: 'Removed', key: 'cleared', otherwise: 'No locks were removed' },
};

/** Sets or clears the lock of each remote whose URL fits the glob. */
export function changeLocks(change: keyof typeof LOCKING, remotes: readonly Remote[], glob: string | null): Value {
  const { act, verb, key, otherwise } = LOCKING[change];
  const fits = compileGlob(glob ?? '*');
  const machine = readTextIfExists('/etc/machine-id')?.trim() ?? 'no_machine_id_available';
  const done = remotes
    .filter((remote) => fits(remote.access.url) && act(remote.folder))
    .map(({ role, id }) => `${verb} update lock for ${role} remote '${id}' on machine_id '${machine}'`);
  return done.length > 0 ? dict({ [key]: done }) : otherwise;
}

const update = defineRunner({
  name: 'git_pillar.update',
  doc: 'Fetches the git_pillar remotes, or those of one branch or of one URL or name. For each, True means that something came, None that nothing did, and False that it could not be fetched.',
  params: { branch: param.text(null), repo: param.text(null) },
  run(context, { branch, repo }) {
    const remotes = configuredRemotes(context.opts, 'git_pillar').filter(
      (remote) =>
        (branch ?? remote.branch) === remote.branch && (!repo || [remote.access.url, remote.name].includes(repo)),
    );
    if (remotes.length === 0) {
      const isNarrowed = branch !== null || repo !== null;
      throw new PyError(
        'SaltRunnerError',
        isNarrowed
          ? 'Specified git branch/repo not found in ext_pillar config'
          : 'No git_pillar remotes are configured',
      );
    }
    const outcomes = fetchNow(context, remotes);
    return new Dict(
      remotes.map(({ id, folder }) => [
        id,
        outcomes.get(folder) === 'unchanged' ? null : outcomes.get(folder) === 'changed',
      ]),
    );
  },
});

const clearGitLock = defineRunner({
  name: 'cache.clear_git_lock',
  doc: 'Removes the update locks of `gitfs` or `git_pillar` remotes. There are no other locks, and one that a crash leaves is removed by itself.',
  params: {
    role: param.text(),
    remote: param.text(null),
    kwargs: param.ignoredKeywords(),
    type: param.texts('update'),
  },
  run({ opts }, { role, remote, type }) {
    if (role !== 'gitfs' && role !== 'git_pillar') throw new InvocationError(`Invalid role '${role}'`);
    const wantsUpdate = type.flatMap((text) => text.split(/\s*,\s*/)).includes('update');
    return changeLocks('clear', wantsUpdate ? configuredRemotes(opts, role) : [], remote);
  },
});

export const gitRunners = [update, clearGitLock];
