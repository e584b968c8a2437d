import { join } from 'node:path';
import { defineState, failed, type Outcome, type Plan, StateFailure } from '@brine/plugin';
import { dict, includes } from '@brine/values';
import type { Step } from '../../file/define.ts';
import { isAbsolute, isDirectory } from '../../file/paths.ts';
import { gitUnavailable } from '../git.ts';
import { commitOf, isCheckout, refNames, remoteRefs } from '../queries.ts';
import { type CheckoutJob, explained, GIT_RESULT_ORDER, planCheckout } from './job.ts';
import { findGoal, type Goal, type LatestArgs, latestParams, track } from './latest-goal.ts';
import { planBareUpdate, planUpdate, upToDate } from './latest-update.ts';

export const latest = defineState({
  name: 'git.latest',
  doc:
    'Keeps a clone at a revision of a remote repository. Commits and uncommitted changes that only the clone has are ' +
    'discarded only with `force_reset`.',
  params: latestParams,
  resultOrder: GIT_RESULT_ORDER,
  unavailable: gitUnavailable,
  plan: (context, args) =>
    planCheckout(context, args, (job) => planLatest(job, { ...args, bare: args.bare || args.mirror })),
});

function planLatest(job: CheckoutJob, args: LatestArgs): Step {
  const { rev, target, bare } = args;
  if (!args.remote) return failed("'remote' argument is required");
  if (!rev) return failed("'' is not a valid value for the 'rev' argument");
  if (!includes([true, false, 'remote-changes'], args.force_reset)) {
    return failed("'force_reset' must be one of True, False, or 'remote-changes'");
  }
  if (!isAbsolute(target)) return failed(`target '${target}' is not an absolute path`);
  if (bare && rev !== 'HEAD') return failed("'rev' is not compatible with the 'mirror' and 'bare' arguments");
  const refs = explained('Failed to check remote refs: ', () => remoteRefs(job.git.at(null), '--', job.url));
  const goal = bare ? undefined : findGoal(args, refs);
  if (args.depth !== null && goal?.kind !== 'branch' && goal?.kind !== 'tag') {
    return failed("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository");
  }
  if (!goal && rev !== 'HEAD') return failed(`No revision matching '${rev}' exists in the remote repository`);
  if (!(bare ? isDirectory(join(target, 'refs')) : isCheckout(target))) return planClone(job, args, goal);
  if (bare) return planBareUpdate(job, args);
  if (goal) return planUpdate(job, args, goal, refs);
  if (commitOf(job.git, 'HEAD') === null) return upToDate(job);
  return failed('Remote repository is empty, cannot update from a non-empty to an empty repository');
}

function planClone(job: CheckoutJob, args: LatestArgs, goal: Goal | undefined): Plan {
  const clears = job.needsClearing(args.force_clone);
  const route = `${job.label} => ${job.target}`;
  return {
    comment: job.cloningComment(clears),
    changes: { 'forced clone': clears || undefined, new: route },
    apply(): Outcome {
      const [option, form] = args.mirror ? ['--mirror', ' as mirror'] : ['--bare', ' as bare repository'];
      const origin = args.remote === 'origin' ? [] : ['--origin', args.remote];
      const depth = args.depth === null ? [] : ['--depth', String(args.depth), '--branch', args.rev];
      job.clone([...(args.bare ? [option] : []), ...origin, ...depth], clears);
      job.changes.set('new', route);
      job.done.push(`${job.label} cloned to ${job.target}${args.bare ? form : ''}`);
      if (goal) settleClone(job, args, goal);
      const id = commitOf(job.git, 'HEAD');
      if (id !== null) job.changes.set('revision', dict({ old: null, new: id }));
      return job.outcome();
    },
  };
}

function settleClone(job: CheckoutJob, { branch, submodules }: LatestArgs, goal: Goal): void {
  const { git } = job;
  if (branch !== null && !refNames(git, 'heads').includes(branch)) {
    git.run('checkout', '-b', branch, goal.upstream || goal.id, '--');
    job.done.push(`Branch '${branch}' checked out, with ${goal.label} as a starting point`);
  }
  const id = commitOf(git, 'HEAD');
  if (id === null) {
    throw new StateFailure(
      'Remote HEAD refers to a ref that does not exist. This can happen when the default branch on the remote ' +
        'repository is renamed or deleted. If you are unable to fix the remote repository, you can work around this ' +
        "by setting the 'branch' argument (which will ensure that the named branch is created if it does not already exist).",
    );
  }
  if (!id.startsWith(goal.id)) {
    git.run('reset', '--hard', goal.id);
    job.done.push(`Repository was reset to ${goal.label}`);
  }
  track(job, goal);
  if (submodules) job.updateSubmodules();
}
