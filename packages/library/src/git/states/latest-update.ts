import { type Outcome, type Plan, StateFailure } from '@brine/plugin';
import { dict, PySet, truthy } from '@brine/values';
import type { Step } from '../../file/define.ts';
import { redactUrl } from '../../file/source/index.ts';
import { commitOf, fetchRefs, refNames, remoteUrl, setRemoteUrl } from '../queries.ts';
import { type CheckoutJob, explained, sentences } from './job.ts';
import { type Goal, type LatestArgs, refspecsOf, short, track } from './latest-goal.ts';
import { needsForce, type Survey, survey } from './latest-survey.ts';

interface Update {
  readonly job: CheckoutJob;
  readonly args: LatestArgs;
  readonly goal: Goal;
  readonly found: Survey;
}

/** How the branch reaches the goal. Before a fetch, that may be unknown. */
type Move = 'fast-forwarded' | 'hard-reset' | 'updated';

export function upToDate(job: CheckoutJob, remark = ''): Outcome {
  const past = job.done.length > 0 ? `\n\nChanges made: ${sentences(job.done)}` : '';
  return job.outcome(`Repository ${job.target} is up-to-date${remark}${past}`);
}

export function planUpdate(job: CheckoutJob, args: LatestArgs, goal: Goal, refs: ReadonlyMap<string, string>): Step {
  const found = survey(job, args, goal, refs);
  const update = { job, args, goal, found };
  const isOnlyDirty = found.isDirty && found.isAtGoal;
  if (isOnlyDirty && args.force_reset !== true) {
    return upToDate(job, ", but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.");
  }
  if (found.isFetched && isHeld(update)) return held(update);
  const move = isHeld(update) ? 'updated' : chooseMove(update, false);
  const apply = (): Outcome => carryOut(update, move);
  if (isOnlyDirty) {
    const comment =
      `${job.target} is up-to-date, but with uncommitted changes. Since 'force_reset' is set to True, these local ` +
      "changes would be reset. To only reset when there are changes in the remote repository, set 'force_reset' to " +
      "'remote-changes'.";
    return { comment, changes: { 'forced update': true }, apply };
  }
  const actions = foresee(update, move);
  if (actions.length === 0) return upToDate(job);
  const revision = found.isAtGoal || isHeld(update) ? undefined : { old: found.head, new: goal.id };
  return { comment: sentences(actions), changes: { revision }, apply };
}

function isHeld({ args, found }: Update): boolean {
  return !args.update_head && !found.isAtGoal && !found.switchTo;
}

function held({ job, goal, found }: Update): Outcome {
  return job.outcome(
    `${goal.label.replace(/^remote HEAD/, 'Remote head')} is already present and local HEAD (${short(found.head)}) ` +
      'does not match, but update_head=False. HEAD has not been updated locally.',
  );
}

/** Throws if the move would lose something without leave. */
function chooseMove({ job, args, goal, found }: Update, hasJustFetched: boolean): Move {
  const { base, isDirty } = found;
  const discards = isDirty && (hasJustFetched ? !truthy(args.force_reset) : args.force_reset !== 'remote-changes');
  if (!discards && !found.isFetched && !hasJustFetched) return 'updated';
  if (!discards && (base === null || job.git.ask('merge-base', '--is-ancestor', base, goal.id) !== null)) {
    return 'fast-forwarded';
  }
  if (truthy(args.force_reset)) return 'hard-reset';
  throw needsForce(args, goal, found);
}

function foresee(update: Update, move: Move): string[] {
  const { job, args, goal, found } = update;
  const { switchTo, head, url } = found;
  const actions: string[] = [];
  if (url !== job.url) {
    actions.push(`Remote '${args.remote}' would be changed from ${redactUrl(url ?? 'None')} to ${job.url}`);
  }
  if (!found.isFetched || found.newTags.length > 0) actions.push(`Remote '${args.remote}' would be fetched`);
  if (found.staleTags.length > 0) {
    actions.push(`The following tags would be removed from the local checkout: ${found.staleTags.join(', ')}`);
  }
  if (switchTo?.isNew) {
    actions.push(`New branch '${switchTo.name}' would be checked out, with ${goal.label} as a starting point`);
  } else if (switchTo) {
    actions.push(`Branch '${switchTo.name}' would be checked out and ${move} to ${short(goal.id)}`);
  } else if (isHeld(update)) {
    const fate = 'but update_head=False, HEAD would not be updated locally';
    actions.push(`Local HEAD (${short(head)}) does not match ${goal.label} ${fate}`);
  } else if (!found.isAtGoal) {
    actions.push(`Repository would be ${found.isFetched ? move : 'updated'} from ${short(head)} to ${short(goal.id)}`);
  }
  if (found.tracking) actions.push(`Tracking branch would be ${found.tracking}`);
  if (actions.length === 0 && args.submodules && job.hasStaleSubmodules()) actions.push('Submodules would be updated');
  return actions;
}

function carryOut(update: Update, foreseen: Move): Outcome {
  const { job, args, goal, found } = update;
  pointRemote(job, args, found.url);
  const fetched = synchronize(update);
  if (isHeld(update)) return held(update);
  const move = fetched ? chooseMove(update, true) : foreseen;
  switchBranch(update);
  if (move === 'hard-reset') {
    job.git.run('reset', '--hard', goal.id);
    job.changes.set('forced update', true);
    if (found.isDirty) job.done.push('Uncommitted changes were discarded');
    job.done.push(`Repository was hard-reset to ${goal.label}`);
  } else if (found.isDirty) {
    job.git.run('reset', '--hard');
    job.done.push('Uncommitted changes were discarded');
  }
  track(job, goal);
  if (move !== 'hard-reset' && !found.base?.startsWith(goal.id)) fastForward(update);
  if (args.submodules) job.updateSubmodules();
  const id = commitOf(job.git, 'HEAD');
  if (!id?.startsWith(goal.id)) throw new StateFailure('Failed to update repository');
  return conclude(job, found.head, id);
}

function conclude(job: CheckoutJob, old: string | null, id: string | null): Outcome {
  if (old === id) return upToDate(job);
  job.changes.set('revision', dict({ old, new: id }));
  return job.outcome();
}

function pointRemote(job: CheckoutJob, { remote }: LatestArgs, url: string | null): void {
  if (url === job.url) return;
  setRemoteUrl(job.git, remote, job.url);
  if (url === null) job.changes.set('new', `${job.label} => ${remote}`);
  job.done.push(`Remote '${remote}' ${url === null ? 'set' : `changed from ${redactUrl(url)}`} to ${job.url}`);
}

/** Whether any ref was updated. */
function fetchRemote({ git }: CheckoutJob, args: LatestArgs): boolean {
  const introduction =
    "Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to " +
    'fast-forward. Output of the fetch command follows:\n\n';
  const words = [...(args.force_fetch ? ['--force'] : []), args.remote, ...refspecsOf(args)];
  return explained(introduction, () => fetchRefs(git, ...words)).size > 0;
}

/** Brings tags and remote branches up to date. Tells whether it had to fetch. */
function synchronize({ job, args, goal, found }: Update): boolean {
  const { newTags, staleTags } = found;
  if (staleTags.length > 0) {
    job.git.run('tag', '-d', '--', ...staleTags);
    job.done.push(`The following tags were removed from the local checkout: ${staleTags.join(', ')}`);
  }
  const fetches = !found.isFetched || newTags.length > 0;
  if (fetches && fetchRemote(job, args)) job.done.push(`${job.label} was fetched, resulting in updated refs`);
  const arrived = newTags.length > 0 ? refNames(job.git, 'tags').filter((tag) => newTags.includes(tag)) : [];
  if (arrived.length > 0) job.changes.set('new_tags', new PySet(arrived));
  if (staleTags.length > 0) job.changes.set('deleted_tags', [...staleTags]);
  if (fetches && commitOf(job.git, goal.id) === null) {
    throw new StateFailure(`Fetch did not successfully retrieve rev '${args.rev}' from ${job.label}`);
  }
  return fetches;
}

function switchBranch({ job, args, goal, found: { switchTo, isDirty, branch } }: Update): void {
  if (!switchTo) return;
  if (isDirty && !args.force_checkout) {
    const remedy = "Set 'force_checkout' to True to discard them and proceed.";
    throw new StateFailure(`Local branch '${branch}' has uncommitted changes. ${remedy}`);
  }
  const { name, isNew } = switchTo;
  const words = isNew ? ['-b', name, goal.upstream || goal.id] : [name];
  job.git.run('checkout', ...(args.force_checkout ? ['--force'] : []), ...words, '--');
  job.done.push(
    isNew
      ? `New branch '${name}' was checked out, with ${goal.label} as a starting point`
      : `'${name}' was checked out`,
  );
}

function fastForward({ job, args, goal }: Update): void {
  if (goal.upstream === false) {
    job.git.run('reset', '--hard', goal.id);
    job.done.push(`Repository was reset to ${args.rev} (fast-forward)`);
    return;
  }
  if (job.git.ask('symbolic-ref', '--quiet', 'HEAD') === null)
    throw new StateFailure('Unable to fast-forward, HEAD is detached');
  job.git.run('merge', '--ff-only', goal.id);
  job.done.push(`Repository was fast-forwarded to ${goal.label}`);
}

export function planBareUpdate(job: CheckoutJob, args: LatestArgs): Plan {
  return {
    comment: `Bare repository at ${job.target} would be fetched`,
    apply() {
      const old = commitOf(job.git, 'HEAD');
      pointRemote(job, args, remoteUrl(job.git, args.remote));
      const news = fetchRemote(job, args) ? ', resulting in updated refs' : '';
      job.done.push(`Bare repository at ${job.target} was fetched${news}`);
      return conclude(job, old, commitOf(job.git, 'HEAD'));
    },
  };
}
