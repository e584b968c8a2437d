import { type Args, param, StateFailure } from '@brine/plugin';
import { account, https, identity, keywordsOnly, output_encoding, refParam } from '../params.ts';
import type { CheckoutJob } from './job.ts';

export const latestParams = {
  name: param.text(),
  target: param.text(),
  rev: refParam('HEAD'),
  branch: refParam(null),
  ...account,
  update_head: param.flag(true),
  force_checkout: param.flag(false),
  force_clone: param.flag(false),
  force_fetch: param.flag(false),
  force_reset: param.value(false),
  submodules: param.flag(false),
  bare: param.flag(false),
  mirror: param.flag(false),
  remote: refParam('origin'),
  fetch_tags: param.flag(true),
  sync_tags: param.flag(true),
  depth: param.integer(null),
  identity,
  ...https,
  refspec_branch: param.text('*'),
  refspec_tag: param.text('*'),
  output_encoding,
  ...keywordsOnly,
};

export type LatestArgs = Args<typeof latestParams>;

/** What `rev` means on the remote. */
export interface Goal {
  readonly kind: 'head' | 'branch' | 'tag' | 'commit';
  /** The commit's id, or as much of it as `rev` gave. */
  readonly id: string;
  /** For comments. */
  readonly label: string;
  /** The branch to track; false for none, and undefined to leave that alone. */
  readonly upstream: string | false | undefined;
}

export const short = (id: string | null): string => id?.slice(0, 7) ?? 'None';
export const isCommitId = (rev: string): boolean => /^[\da-f]{1,64}$/i.test(rev);

/** Undefined when the remote has no such revision, or no commits at all. */
export function findGoal({ rev, remote }: LatestArgs, refs: ReadonlyMap<string, string>): Goal | undefined {
  const goal = (kind: Goal['kind'], id: string | undefined, name: string, upstream: Goal['upstream']) =>
    id === undefined ? undefined : { kind, id, label: `${name} (${short(id)})`, upstream };
  if (rev === 'HEAD') return goal('head', refs.get('HEAD'), 'remote HEAD', undefined);
  const id = rev.toLowerCase();
  return (
    goal('branch', refs.get(`refs/heads/${rev}`), `${remote}/${rev}`, `${remote}/${rev}`) ??
    goal('tag', refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`), rev, false) ??
    (isCommitId(rev) ? { kind: 'commit', id, label: short(id), upstream: false } : undefined)
  );
}

export function upstreamOf({ git }: CheckoutJob, branch: string | null): string | null {
  return branch === null ? null : git.ask('rev-parse', '--abbrev-ref', `${branch}@{upstream}`);
}

/** How the tracking branch must change, in words that follow "was" or "would be". */
export function trackingChange(current: string | null, { upstream }: Goal): string | undefined {
  if (upstream === undefined || (upstream || null) === current) return undefined;
  return upstream ? `${current ? 'updated' : 'set'} to ${upstream}` : 'unset';
}

/** Makes the branch that is checked out track what it should. */
export function track(job: CheckoutJob, goal: Goal): void {
  const change = trackingChange(upstreamOf(job, 'HEAD'), goal);
  if (change === undefined) return;
  if (job.git.ask('symbolic-ref', '--quiet', 'HEAD') === null) {
    throw new StateFailure("Cannot set a tracking branch, HEAD is detached. Set the 'branch' argument to name one.");
  }
  job.git.run('branch', goal.upstream ? `--set-upstream-to=${goal.upstream}` : '--unset-upstream');
  job.done.push(`Tracking branch was ${change}`);
}

export function refspecsOf({ fetch_tags, refspec_branch: branch, refspec_tag: tag, remote }: LatestArgs): string[] {
  return fetch_tags
    ? [`refs/heads/${branch}:refs/remotes/${remote}/${branch}`, `+refs/tags/${tag}:refs/tags/${tag}`]
    : [];
}
