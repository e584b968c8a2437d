import { callRunner, describeExplanation } from '@brine/client';
import type { JobRecord, Store } from '@brine/store';
import { compareText, Dict, dict, dictAt, fnmatch, hasGlob, str, textAt, withinTimeLimit } from '@brine/values';
import { linkFor } from '../../clients/execute.ts';
import { HttpError } from '../../http/errors.ts';
import { commandOf, commandToApply, isDryRun } from '../jobs/commands.ts';
import { graphOfRun } from '../jobs/graph.ts';
import { describePlanned, plannedStatesIn } from '../jobs/plans.ts';
import { describeState, returnedValue, statesIn } from '../jobs/results.ts';
import type { AtWork, Delivery, JobDetail, JobHead, JobList, JobStatus, Result } from '../shapes.ts';
import { readable, shortened } from '../text.ts';
import { type Asked, crowdOf, plain } from '../view.ts';

const JOBS_PER_PAGE = 30;
const JOBS_PER_READ = 200;
/** A search that has read for this long stops, and offers to go on. */
const SEARCH_MS = 500;
const GROUPS_PER_PAGE = 25;
const SLOWEST_STATES = 8;
const STATUS_TIMEOUT_SECONDS = 30;
/** What clients do in passing would bury the jobs that people sent. */
const ROUTINE =
  /^(?:saltutil\.(?:find_job|running)|runner\.(?:jobs|health|cache)\..*|wheel\.(?:key\.(?:list|finger).*|minions\..*|config\.values))$/;

const isOnMaster = (load: Dict): boolean =>
  /^(?:runner|wheel)\./.test(textAt(load, 'fun') ?? '') && !load.has('tgt_type');

/** A user without the `jobs` runners sees their own jobs. */
export async function jobs(asked: Asked): Promise<JobList> {
  const store = await asked.shared.store();
  const [minion, outcome] = [asked.text('minion'), asked.text('outcome')];
  const [fitsLoad, size] = [loadFilter(asked), Math.min(Number(asked.text('size')) || JOBS_PER_PAGE, JOBS_PER_PAGE)];
  const rows: JobHead[] = [];
  let older = asked.text('before') || undefined;
  for (const deadline = performance.now() + SEARCH_MS; performance.now() < deadline; ) {
    const read = await store.jobsBefore(older, JOBS_PER_READ);
    for (const { jid, load } of read) {
      if (rows.length >= size || performance.now() > deadline + SEARCH_MS) return { rows, older: older ?? null };
      older = jid;
      if (!fitsLoad(load) || (minion && (await store.returns(jid, [minion])).length === 0)) continue;
      const job = await store.job(jid);
      const head = job && (await headOf(store, job));
      if (head && fitsOutcome(head, outcome)) rows.push(head);
    }
    if (read.length < JOBS_PER_READ) return { rows, older: null };
  }
  return { rows, older: older ?? null };
}

/** A name alone would not do: a user of `sharedsecret` chooses theirs. */
function isOwn({ session }: Asked, load: Dict): boolean {
  return load.get('user') === session.name && load.get('eauth') === session.eauth;
}

function loadFilter(asked: Asked): (load: Dict) => boolean {
  const seesAll = asked.may('runner', 'jobs.list_jobs');
  const tests = Object.entries({ fun: 'fun', target: 'tgt', user: 'user' })
    .map(([field, key]) => ({ key, wanted: asked.text(field) }))
    .filter(({ wanted }) => wanted !== '');
  return (load) =>
    (seesAll || isOwn(asked, load)) &&
    (asked.text('fun') !== '' || !ROUTINE.test(textAt(load, 'fun') ?? '')) &&
    tests.every(({ key, wanted }) => {
      const text = str(load.get(key) ?? '');
      return text.includes(wanted) || (hasGlob(wanted) && fitsGlob(text, wanted));
    });
}

/** A glob costs its length times that of the text, and a list target can be megabytes long. */
function fitsGlob(text: string, glob: string): boolean {
  const fits = (): boolean => fnmatch(text, glob);
  return text.length * glob.length < 100_000 ? fits() : withinTimeLimit('the filter', fits);
}

function fitsOutcome({ failed, returned, expected }: JobHead, outcome: string): boolean {
  if (outcome === 'failed') return failed > 0;
  if (outcome === 'incomplete') return returned < expected;
  return outcome !== 'succeeded' || (failed === 0 && returned >= expected);
}

async function headOf(store: Store, { jid, load, minions }: JobRecord): Promise<JobHead> {
  const { target, targetType, fun, args } = commandOf(load);
  const { returned, failed } = await store.returnCounts(jid);
  const time = Date.parse(jid.replace(/^(....)(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z')) / 1000;
  return {
    ...{ jid, time, fun, args: shortened(args, 500), target: shortened(target, 500), targetType },
    ...{ user: str(load.get('user') ?? ''), isDryRun: isDryRun(load), isOnMaster: isOnMaster(load) },
    ...{ expected: Math.max(minions.length, returned), returned, failed },
  };
}

async function readableJob(asked: Asked): Promise<{ store: Store; record: JobRecord }> {
  const store = await asked.shared.store();
  const record = await store.job(asked.text('jid'));
  if (!record || !isOwn(asked, record.load)) asked.require('runner', 'jobs.list_job');
  if (!record) throw new HttpError(404, 'There is no such job. It may be older than keep_jobs_seconds.');
  return { store, record };
}

export async function job(asked: Asked): Promise<JobDetail> {
  const { store, record } = await readableJob(asked);
  const { jid, load, minions } = record;
  const [head, outcomes] = await Promise.all([headOf(store, record), store.returnOutcomes(jid)]);
  const digest = asked.shared.digests.of(jid);
  const unread = await digest.catchUp(store, jid, outcomes, head.isOnMaster);
  const [returned, part] = [new Set(outcomes.map(({ minion }) => minion)), asked.text('find')];
  const groups = [...digest.groups.values()]
    .map((group) => ({ ...group, ids: group.ids.filter((id) => id.includes(part)) }))
    .filter(({ ids }) => ids.length > 0);
  const rank = ({ isFailure, states }: (typeof groups)[number]): number => (isFailure ? 0 : states?.changed ? 1 : 2);
  groups.sort(
    (a, b) => rank(a) - rank(b) || b.ids.length - a.ids.length || compareText(a.ids[0] ?? '', b.ids[0] ?? ''),
  );
  const shown = asked.slice(groups, GROUPS_PER_PAGE);
  return {
    ...head,
    again: head.isOnMaster || !textAt(load, 'fun') ? null : commandOf(load, head.isDryRun),
    apply: commandToApply(jid, load),
    groups: { ...shown, rows: shown.rows.map((group) => ({ ...group, ...crowdOf(group.ids.sort(compareText)) })) },
    waiting: crowdOf(minions.filter((id) => !returned.has(id) && id.includes(part))),
    atWork: load.has('brine_progress') ? await atWork(asked, jid, head.expected - head.returned, part) : [],
    slowest: digest.slowest(SLOWEST_STATES),
    unread,
  };
}

/** Minions report their progress for as long as somebody asks. */
async function atWork(asked: Asked, jid: string, waiting: number, part: string): Promise<AtWork[]> {
  const board = waiting > 0 ? await asked.askMaster('progress.watch', { jid, waiting }).catch(() => null) : null;
  return [...(board instanceof Dict ? board : [])]
    .map(([id, at]) => ({ ...plain<AtWork>(at), id: str(id) }))
    .filter(({ id }) => id.includes(part))
    .sort((a, b) => compareText(a.id, b.id))
    .slice(0, GROUPS_PER_PAGE);
}

export async function result(asked: Asked): Promise<Result> {
  const { store, record } = await readableJob(asked);
  const [stored] = await store.returns(record.jid, [textAt(asked.fields, 'minion') ?? '']);
  if (!stored) throw new HttpError(404, 'This minion has not returned.');
  const value = returnedValue(stored.result, isOnMaster(record.load));
  const planned = plannedStatesIn(value);
  if (planned) return planned.length > 0 ? { states: planned.map(describePlanned) } : { text: 'No changes.' };
  const states = statesIn(value);
  if (!states) {
    const explanation = stored.result.get('out') === 'explain' ? describeExplanation(value) : undefined;
    return { text: readable(explanation?.join('\n') ?? value) };
  }
  const described = states.map(describeState);
  return {
    states: described,
    graph: graphOfRun(
      stored.result,
      states.map(([key]) => key),
      described,
    ),
  };
}

/** Asks minions, so it goes through the master like any other call of a runner. */
export async function jobStatus(asked: Asked): Promise<JobStatus> {
  const { api, request, session } = asked;
  const kwargs = dict({ jid: (await readableJob(asked)).record.jid });
  if (!asked.may('runner', 'jobs.status', kwargs)) return null;
  const link = linkFor(api, request, { token: session.token });
  const answer = (await callRunner(link, { name: 'jobs.status', kwargs }, STATUS_TIMEOUT_SECONDS)).data.get('return');
  const minions = answer instanceof Dict ? dictAt(answer, 'minions') : undefined;
  if (!minions) return null;
  const kinds = new Map<string, { state: Delivery; detail: string; ids: string[] }>();
  for (const [id, status] of minions as Iterable<[string, Dict]>) {
    const [state, detail] = [textAt(status, 'state') as Delivery, textAt(status, 'detail') ?? ''];
    const kind = kinds.get(state) ?? { state, detail, ids: [] };
    // A detail is shown only if it holds for all.
    if (kind.detail !== detail) kind.detail = '';
    if (id.includes(asked.text('find'))) kind.ids.push(id);
    kinds.set(state, kind);
  }
  return [...kinds.values()].filter(({ ids }) => ids.length > 0).map((kind) => ({ ...kind, ...crowdOf(kind.ids) }));
}
