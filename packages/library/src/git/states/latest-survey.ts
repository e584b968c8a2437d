import { StateFailure } from '@brine/plugin';
import { truthy } from '@brine/values';
import { commitOf, refNames, remoteUrl } from '../queries.ts';
import type { CheckoutJob } from './job.ts';
import { type Goal, type LatestArgs, short, trackingChange, upstreamOf } from './latest-goal.ts';

/** How an existing clone stands to what `git.latest` wants of it. */
export interface Survey {
  readonly head: string | null;
  readonly branch: string | null;
  readonly isAtGoal: boolean;
  readonly isDirty: boolean;
  readonly url: string | null;
  /** The branch to switch to, if that is another one. */
  readonly switchTo: { readonly name: string; readonly isNew: boolean } | undefined;
  /** Where the branch that is to be moved stands. */
  readonly base: string | null;
  /** Whether the goal is here already, under its own name. */
  readonly isFetched: boolean;
  readonly tracking: string | undefined;
  readonly newTags: readonly string[];
  readonly staleTags: readonly string[];
  /** The remote's first branch that is where its HEAD is. */
  readonly defaultBranch: string | undefined;
}

export function survey(job: CheckoutJob, args: LatestArgs, goal: Goal, refs: ReadonlyMap<string, string>): Survey {
  const { git } = job;
  // This comes first, since it fails aloud if git cannot use the repository.
  const tags = new Set(refNames(git, 'tags'));
  const head = commitOf(git, 'HEAD');
  const branch = git.ask('rev-parse', '--abbrev-ref', 'HEAD');
  const name = args.branch === branch ? null : args.branch;
  const tip = name === null ? head : commitOf(git, `refs/heads/${name}`);
  const switchTo = name === null ? undefined : { name, isNew: tip === null };
  const theirs = new Set([...refs.keys()].flatMap((ref) => /^refs\/tags\/([^^]*)$/.exec(ref)?.[1] ?? []));
  const [defaultRef] = [...refs].find(([ref, id]) => ref.startsWith('refs/heads/') && id === refs.get('HEAD')) ?? [];
  return {
    head,
    branch,
    isAtGoal: head?.startsWith(goal.id) ?? false,
    isDirty: head !== null && git.run('--no-optional-locks', 'status', '--porcelain', '--untracked-files=no') !== '',
    url: remoteUrl(git, args.remote),
    switchTo,
    base: switchTo?.isNew ? goal.id : tip,
    isFetched: isFetched(job, args, goal),
    tracking: trackingChange(switchTo?.isNew ? null : upstreamOf(job, name ?? branch), goal),
    newTags: args.fetch_tags ? [...theirs].filter((tag) => !tags.has(tag)) : [],
    staleTags: args.sync_tags ? [...tags].filter((tag) => !theirs.has(tag)) : [],
    defaultBranch: defaultRef?.slice('refs/heads/'.length),
  };
}

function isFetched({ git }: CheckoutJob, { rev, force_reset }: LatestArgs, goal: Goal): boolean {
  if (goal.kind === 'branch') return commitOf(git, `refs/remotes/${goal.upstream}`) === goal.id;
  const isPresent = commitOf(git, goal.id) !== null;
  if (goal.kind !== 'tag' || !isPresent) return isPresent;
  const tagged = commitOf(git, `refs/tags/${rev}`);
  if (tagged === null || tagged === goal.id || truthy(force_reset)) return tagged === goal.id;
  throw new StateFailure(
    `'${rev}' is a tag, but the remote SHA1 for this tag (${short(goal.id)}) doesn't match the local SHA1 ` +
      `(${short(tagged)}). Set 'force_reset' to True to force this update.`,
  );
}

/** The refusal to lose commits or uncommitted changes. */
export function needsForce({ rev, branch }: LatestArgs, goal: Goal, found: Survey): StateFailure {
  const [from, to] = [short(found.base), short(goal.id)];
  const move = `${found.isDirty && from !== to ? `from ${from} ` : ''}to ${to}`;
  const after = found.switchTo ? ` (after checking out local branch '${branch}')` : '';
  const obstacle = found.isDirty
    ? "there are uncommitted changes. Set 'force_reset' to True (or 'remote-changes') to force this update and discard these changes."
    : "this is not a fast-forward merge. Set 'force_reset' to True to force this update.";
  const hint = branch === null ? branchHint(rev, found) : '';
  return new StateFailure(`Repository would be updated ${move}${after}, but ${obstacle}${hint}`);
}

function branchHint(rev: string, { branch, defaultBranch }: Survey): string {
  if (rev !== 'HEAD' && rev !== branch) {
    return (
      ` The desired rev (${rev}) differs from the name of the local branch (${branch}), if the desired rev is a ` +
      `branch name then a forced update could possibly be avoided by setting the 'branch' argument to '${rev}' instead.`
    );
  }
  if (rev !== 'HEAD' || defaultBranch === undefined || defaultBranch === branch) return '';
  return (
    ` The default remote branch (${defaultBranch}) differs from the local branch (${branch}). This could be caused ` +
    'by changing the default remote branch, or if the local branch was manually changed. Rather than forcing an ' +
    `update, it may be advisable to set the 'branch' argument to '${defaultBranch}' instead. To ensure that this ` +
    `state follows the '${defaultBranch}' branch instead of the remote HEAD, set the 'rev' argument to '${defaultBranch}'.`
  );
}
