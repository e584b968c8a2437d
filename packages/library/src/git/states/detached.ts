import { type Args, defineState, failed, type Outcome, param, StateFailure } from '@brine/plugin';
import { dict } from '@brine/values';
import type { Step } from '../../file/define.ts';
import { isAbsolute } from '../../file/paths.ts';
import { redactUrl } from '../../file/source/index.ts';
import { gitUnavailable } from '../git.ts';
import { account, https, identity, keywordsOnly, output_encoding, refParam } from '../params.ts';
import { commitOf, fetchRefs, isCheckout, remoteRefs, remoteUrl, setRemoteUrl } from '../queries.ts';
import { type CheckoutJob, explained, GIT_RESULT_ORDER, planCheckout } from './job.ts';
import { isCommitId } from './latest-goal.ts';

const params = {
  name: param.text(),
  rev: refParam(),
  target: param.text(),
  remote: refParam('origin'),
  ...account,
  force_clone: param.flag(false),
  force_checkout: param.flag(false),
  fetch_remote: param.flag(true),
  hard_reset: param.flag(false),
  submodules: param.flag(false),
  identity,
  ...https,
  output_encoding,
  ...keywordsOnly,
};

type DetachedArgs = Args<typeof params>;

export const detached = defineState({
  name: 'git.detached',
  doc: 'Keeps a clone checked out at a branch, tag or commit, with a detached HEAD.',
  params,
  resultOrder: GIT_RESULT_ORDER,
  unavailable: gitUnavailable,
  plan: (context, args) => planCheckout(context, args, (job) => planDetached(job, args)),
});

function planDetached(job: CheckoutJob, args: DetachedArgs): Step {
  const { rev, target, remote } = args;
  if (!rev) return failed("'' is not a valid value for the 'rev' argument");
  if (!isAbsolute(target)) return failed(`Target '${target}' is not an absolute path`);
  if (!isCheckout(target)) {
    const clears = job.needsClearing(args.force_clone);
    const apply = (): Outcome => {
      job.clone(['--no-checkout', '--origin', remote], clears);
      job.done.push(`${job.label} cloned to ${target}`);
      return checkOut(job, args, null, args.fetch_remote);
    };
    return { comment: job.cloningComment(clears), apply };
  }
  const head = commitOf(job.git, 'HEAD');
  const isKnown = isCommitId(rev) && commitOf(job.git, rev) !== null;
  const fetches = args.fetch_remote && !isKnown;
  const url = isKnown ? job.url : remoteUrl(job.git, remote);
  const apply = (): Outcome => {
    if (url !== job.url) {
      setRemoteUrl(job.git, remote, job.url);
      job.done.push(`Remote ${remote} updated from '${redactUrl(url ?? 'None')}' to '${job.label}'`);
    }
    return checkOut(job, args, head, fetches);
  };
  if (url !== job.url) return { comment: `Remote ${remote} would be set to ${job.label}`, apply };
  if (fetches)
    return {
      comment: `Repository remote ${remote} would be fetched`,
      foresee: () => ({ isSettled: isAtRemote(job, args, head) }),
      apply,
    };
  const id = resolveRevision(job, args);
  if (args.hard_reset) return { comment: `Hard reset to HEAD would be performed on ${target}`, apply };
  if (id !== head) {
    return {
      comment: `Commit ID ${id} would be checked out at ${target}`,
      changes: { HEAD: { old: head, new: id } },
      apply,
    };
  }
  if (args.submodules && job.hasStaleSubmodules()) return { comment: 'Submodules would be updated', apply };
  return job.outcome(ALREADY);
}

/** Asks the remote, without fetching, whether the checkout is where the fetch would leave it. */
function isAtRemote(job: CheckoutJob, { rev, hard_reset, submodules }: DetachedArgs, head: string | null): boolean {
  const refs = explained('Failed to check remote refs: ', () => remoteRefs(job.git.at(null), '--', job.url));
  const id = refs.get(`refs/heads/${rev}`) ?? refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`);
  return id === head && !hard_reset && !(submodules && job.hasStaleSubmodules());
}

const ALREADY = 'Already checked out at correct revision';

function resolveRevision({ git }: CheckoutJob, { rev, remote }: DetachedArgs): string {
  const id =
    commitOf(git, `refs/remotes/${remote}/${rev}`) ??
    commitOf(git, `refs/tags/${rev}`) ??
    (isCommitId(rev) ? commitOf(git, rev) : null);
  if (id === null) throw new StateFailure(`Revision '${rev}' does not exist`);
  return id;
}

function checkOut(job: CheckoutJob, args: DetachedArgs, head: string | null, fetches: boolean): Outcome {
  const { git, done } = job;
  const { remote } = args;
  const refspecs = [`refs/heads/*:refs/remotes/${remote}/*`, '+refs/tags/*:refs/tags/*'];
  if (fetches && explained('Fetch failed:\n\n', () => fetchRefs(git, '--force', remote, ...refspecs)).size > 0) {
    done.push(`Remote ${remote} was fetched, resulting in updated refs`);
  }
  const id = resolveRevision(job, args);
  if (args.hard_reset) {
    git.run('reset', '--hard', 'HEAD');
    done.push('Repository was reset to HEAD before checking out revision');
  }
  if (id !== head) {
    git.run('checkout', ...(args.force_checkout ? ['--force'] : []), id, '--');
    done.push(`Commit ID ${id} was checked out at ${job.target}`);
    job.changes.set('HEAD', dict({ old: head, new: id }));
  }
  if (args.submodules) {
    job.updateSubmodules();
    done.push('Submodules were updated');
  }
  if (id === head) done.push(ALREADY);
  return job.outcome();
}
