import type { Entry, Standing } from './history.ts';
import { type Placed, Timeline } from './timeline.ts';

export interface Violation {
  readonly rule: 'lost' | 'twice' | 'unknown' | 'untrue' | 'slow' | 'broke';
  readonly what: string;
}

type Finding = readonly [Violation['rule'], string];

/** All that is known of one job on one minion. */
interface Run {
  readonly job: Placed<'submitted'>;
  readonly minion: string;
  readonly starts: readonly Placed<'started'>[];
  readonly hasFinished: boolean;
  readonly announced: readonly Placed<'announced'>[];
  readonly shown: readonly Placed<'announced' | 'printed'>[];
  readonly final: Standing | undefined;
  readonly result: string | undefined;
}

const WITH_RESULT = ['done', 'failed', 'interrupted'];
const LASTING = [...WITH_RESULT, 'expired'];

function saysNotRun({ state, detail }: Standing): boolean {
  return state === 'expired' || (state === 'offline' && /has not run/.test(detail ?? ''));
}

/** Holds a history to the promises of docs/jobs.md. It must end with an audit of the healed fleet. */
export function check(entries: readonly Entry[]): Violation[] {
  const timeline = new Timeline(entries);
  const violations: Violation[] = timeline.all('broke').map(({ what }) => ({ rule: 'broke', what }));
  const report = (subject: string, findings: Iterable<Finding>): void => {
    for (const [rule, what] of findings) violations.push({ rule, what: `${subject}: ${what}` });
  };
  const stored = new Set(timeline.all('audited').map(({ jid }) => jid));
  for (const { jid } of [...timeline.all('accepted'), ...timeline.all('announced')]) {
    if (!stored.has(jid)) report(jid, [['lost', 'the master acknowledged it, and no longer has it']]);
  }
  for (const job of timeline.all('submitted')) {
    const runs = job.minions.map((minion) => runOf(timeline, job, minion));
    report(job.job, checkJob(timeline, job.job, runs));
    for (const run of runs) {
      for (const rules of [checkReturns, checkEnd, checkAnswers]) {
        report(`${job.job} on ${run.minion}`, rules(run, timeline));
      }
    }
  }
  if (timeline.all('finished').length === 0) report('The run', [['broke', 'no job finished, so it shows nothing']]);
  return violations;
}

function runOf(timeline: Timeline, job: Placed<'submitted'>, minion: string): Run {
  const own = <Type extends 'started' | 'finished' | 'announced' | 'printed'>(type: Type): Placed<Type>[] =>
    timeline.all(type, job.job).filter((entry) => (entry as Placed<'finished'>).minion === minion);
  const [audited] = timeline.all('audited', job.job);
  return {
    job,
    minion,
    starts: own('started'),
    hasFinished: own('finished').length > 0,
    announced: own('announced'),
    shown: [...own('announced'), ...own('printed')],
    final: audited?.standings[minion],
    result: audited?.results[minion],
  };
}

function* checkJob(timeline: Timeline, job: string, runs: readonly Run[]): Generator<Finding> {
  if (timeline.all('audited', job).length > 1) yield ['twice', 'one command made several jobs'];
  for (const { minion } of timeline.all('started', job)) {
    if (!runs.some((run) => run.minion === minion)) yield ['untrue', `it ran on ${minion}, which it did not target`];
  }
  const succeeded = timeline.all('command ended', job).some(({ status }) => status === 0);
  if (succeeded && runs.some(({ final }) => final?.state !== 'done')) {
    yield ['untrue', '`salt --strict` exited 0, and the job is not done everywhere'];
  }
}

function* checkReturns({ starts, announced, shown, result }: Run): Generator<Finding> {
  if (starts.length > 1) yield ['twice', `it started ${starts.length} times`];
  // Each master of a cluster announces every return.
  if (announced.length > new Set(announced.map(({ master }) => master)).size)
    yield ['twice', 'a master announced its return again'];
  const lost = shown.find((each) => each.result !== result);
  if (lost) yield ['lost', `${lost.result} was ${lost.type}, and the store has ${result ?? 'nothing'}`];
}

function* checkEnd(run: Run, timeline: Timeline): Generator<Finding> {
  const { job, minion, starts, hasFinished, final, result = '' } = run;
  const hasStarted = starts.length > 0;
  if (!final) {
    if (hasStarted || timeline.all('audited', job.job).length > 0) yield ['unknown', 'the master has no record of it'];
  } else if (saysNotRun(final)) {
    if (hasStarted) yield ['unknown', `it started, and its state is ${final.state}`];
    else if (job.deadline === 'long' || (job.deadline === 'short') !== (final.state === 'expired')) {
      yield ['unknown', `it was never delivered, and its state is ${final.state}`];
    }
  } else if (!WITH_RESULT.includes(final.state)) {
    yield ['unknown', `it is still ${final.state}`];
  } else if (final.state === 'interrupted') {
    if (hasStarted && !wasCutOff(run, timeline)) yield ['lost', `nothing cut it off, and yet: ${result}`];
  } else if (!hasStarted) {
    const hasReason = final.state === 'failed' && (job.needsMaster || result.includes('The job did not run'));
    if (!hasReason) yield ['untrue', `it never started, and is ${final.state} with ${result}`];
  } else {
    const isRight = result.includes(`${job.job}@${minion}.`) && (final.state === 'done') === (job.exitCode === 0);
    // A crash kills processes one by one, and a worker may live to report the death of its command.
    if (hasFinished ? !isRight && !wasCutOff(run, timeline) : final.state === 'done' || !wasCutOff(run, timeline)) {
      yield [
        'untrue',
        `it ${hasFinished ? `exited ${job.exitCode}` : 'never ended'}, and is ${final.state}: ${result}`,
      ];
    }
  }
}

/** Whether its worker was killed before its return, or its daemon ended with a result that a full disk kept in memory. */
function wasCutOff({ job, minion, starts, shown }: Run, timeline: Timeline): boolean {
  const until = Math.min(...shown.map(({ at }) => at));
  const kills = timeline.all('killed').filter(({ host, at }) => host === minion && at > job.at && at < until);
  const hits = (pid: number): boolean => starts.some(({ worker }) => worker === pid || worker === 0);
  if (kills.some(({ pids }) => pids.some(hits))) return true;
  const disk = timeline.all('disk').filter(({ host }) => host === minion);
  const wasFullBefore = (end: number): boolean =>
    disk.some(({ isFull, at }, index) => isFull && at < end && (disk[index + 1]?.at ?? end) > job.at);
  return kills.some(({ isDaemon, at }) => isDaemon && wasFullBefore(at));
}

/** What `jobs.status` said on the way must have been so at some time between question and answer. */
function* checkAnswers({ job, minion, starts, shown, final }: Run, timeline: Timeline): Generator<Finding> {
  for (const { question, standings } of timeline.all('answered', job.job)) {
    const askedAt = timeline.all('asked', job.job).find((asked) => asked.question === question)?.at ?? 0;
    const standing = standings[minion] ?? { state: 'missing' };
    const { state } = standing;
    const untrue = (fact: string): Finding => ['untrue', `jobs.status said ${JSON.stringify(standing)}, but ${fact}`];
    if (saysNotRun(standing) && starts.length > 0) yield untrue('it started');
    else if (LASTING.includes(state) && state !== final?.state) yield untrue(`in the end it was ${final?.state}`);
    else if (!WITH_RESULT.includes(state) && shown.some(({ at }) => at < askedAt)) yield untrue('it had returned');
    else if (state === 'queued' && starts.some(({ at }) => at < askedAt)) yield untrue('it had started');
    else if (state === 'running' && final && saysNotRun(final)) yield untrue('it never ran');
    else if (state === 'missing') yield untrue('it was targeted');
  }
}
