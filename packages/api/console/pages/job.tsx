import type {
  AtWork,
  Crowd,
  Delivery,
  JobDetail,
  JobStatus,
  ResultGroup,
  SlowState,
} from '../../src/console/shapes.ts';
import { counted, duration, number, secondsSince } from '../format.ts';
import { Ago, Badge, Card, Empty, Fold, Heading, Loaded, Names, type Tone } from '../parts/basics.tsx';
import { Pager, Search } from '../parts/controls.tsx';
import { Progress } from '../parts/job-table.tsx';
import { MinionResult } from '../parts/result.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { link } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

const DELIVERIES: Readonly<Partial<Record<Delivery, Tone>>> = {
  running: 'info',
  queued: 'warn',
  offline: 'bad',
  expired: 'bad',
  interrupted: 'bad',
};
const OPEN_GROUPS = 3;

const WORK_COLUMNS: readonly Column<AtWork>[] = [
  { title: 'Minion', kind: 'clip', cell: ({ id }) => id },
  { title: 'State', kind: 'fill code', cell: ({ state }) => state },
  { title: 'Count', kind: 'fit figure', cell: ({ done, total }) => `${number(done)} of ${number(total)}` },
];

const SLOW_COLUMNS: readonly Column<SlowState>[] = [
  { title: 'State', kind: 'fill', cell: ({ id }) => id },
  { title: 'Function', kind: 'wide clip code', cell: ({ fun }) => fun },
  { title: 'Slowest on', kind: 'wide clip', cell: ({ minion }) => minion },
  { title: 'Mean', kind: 'fit figure', cell: ({ meanMs }) => duration(meanMs) },
  { title: 'Longest', kind: 'fit figure', cell: ({ longestMs }) => duration(longestMs) },
];

/** A job that is done still gets a look now and then, since its next batch may start. */
function pauseAfter({ unread, returned, expected, time }: JobDetail): number {
  if (unread > 0) return 0;
  return returned < expected && secondsSince(time) < 3600 ? 1 : 10;
}

export function Job({ subject: jid, query, viewer }: PageProps) {
  const live = useView<JobDetail>('job', { ...query, jid }, pauseAfter);
  const isLinked = viewer.may.includes('minions') && !live.data?.isOnMaster;
  return (
    <Loaded live={live}>
      {(job) => (
        <>
          <Heading
            title={
              <>
                {job.fun} <span class="faint">{job.args}</span> {job.isDryRun && <Badge tone="info">dry run</Badge>}
              </>
            }
            note={
              <>
                on <span class="code">{job.target}</span> · by {job.user} · <Ago time={job.time} /> ·{' '}
                <span class="code">{jid}</span>
              </>
            }
          >
            {viewer.may.includes('run') && <NextStep job={job} />}
          </Heading>
          <Tally job={job} />
          {job.atWork.length > 0 && (
            <Card title="At work">
              <Table columns={WORK_COLUMNS} rows={job.atWork} keyOf={({ id }) => id} />
            </Card>
          )}
          <Card title="Results" aside={job.expected > 1 && <Search name="find" label="Find a minion" query={query} />}>
            {job.groups.total === 0 && (
              <Empty>{job.returned > 0 ? 'No minion matches.' : 'No minion has returned yet.'}</Empty>
            )}
            {job.groups.rows.map((group, index) => (
              <Group
                key={group.key}
                jid={jid}
                group={group}
                isDryRun={job.isDryRun}
                isLinked={isLinked}
                startsOpen={
                  job.groups.total === 1 || (index < OPEN_GROUPS && (group.isFailure || Boolean(group.states?.changed)))
                }
              />
            ))}
            {job.unread > 0 && <Empty>Reading {counted(job.unread, 'more result')}…</Empty>}
            <Pager slice={job.groups} />
          </Card>
          {job.waiting.count > 0 && <Waiting job={job} find={query.find} isLinked={isLinked} />}
          {job.slowest.length > 0 && (
            <Card title="Slowest states">
              <Table columns={SLOW_COLUMNS} rows={job.slowest} keyOf={({ id, fun }) => `${fun} ${id}`} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function NextStep({ job: { apply, again, isDryRun, fun } }: { job: JobDetail }) {
  const command = apply ?? again;
  const isTrial = isDryRun && (apply !== null || fun !== 'state.plan');
  return (
    command && (
      <a class={isTrial ? 'button primary' : 'button'} href={link('run', '', { ...command })}>
        {apply ? 'Apply this plan…' : isTrial ? 'Run for real…' : 'Run again…'}
      </a>
    )
  );
}

function Tally({ job }: { job: JobDetail }) {
  const { expected, returned, failed } = job;
  const parts = [
    ['good', 'done', returned - failed],
    ['bad', 'failed', failed],
    ['plain', 'not returned', expected - returned],
  ] as const;
  return (
    <div class="card tally">
      <div role="status">
        <b>
          {number(returned)} of {number(expected)} returned
        </b>
        <ul class="legend">
          {parts.map(
            ([tone, name, count]) =>
              count > 0 && (
                <li key={name}>
                  <i class={tone} /> {name} <b>{number(count)}</b>
                </li>
              ),
          )}
        </ul>
      </div>
      <Progress job={job} />
    </div>
  );
}

interface GroupProps {
  readonly jid: string;
  readonly group: ResultGroup;
  readonly isDryRun: boolean;
  readonly isLinked: boolean;
  readonly startsOpen: boolean;
}

function Group({ jid, group, isDryRun, isLinked, startsOpen }: GroupProps) {
  const {
    isFailure,
    states,
    headline,
    count,
    ids: [first = ''],
  } = group;
  const changed = isDryRun ? 'would change' : 'changed';
  const counts = states && [
    states.failed > 0 && `${states.failed} failed`,
    states.changed > 0 && `${states.changed} ${changed}`,
    counted(states.total, 'state'),
  ];
  const summary = (
    <>
      {isFailure ? (
        <Badge tone="bad">{group.wasInterrupted ? 'interrupted' : 'failed'}</Badge>
      ) : states?.changed ? (
        <Badge tone={isDryRun ? 'warn' : 'info'}>{changed}</Badge>
      ) : (
        <Badge tone="good">done</Badge>
      )}
      <b>{count === 1 ? first : counted(count, 'minion')}</b>
      <span class="headline code faint">{headline}</span>
      <span class="faint wide">{counts?.filter(Boolean).join(' · ')}</span>
    </>
  );
  return (
    <Fold summary={summary} startsOpen={startsOpen}>
      {() => (
        <>
          {count > 1 && <Names crowd={group} isLinked={isLinked} />}
          <MinionResult jid={jid} minion={first} />
        </>
      )}
    </Fold>
  );
}

/** Why minions have not returned. Finding out sends them a job, so it is done seldom. */
function Waiting({ job, find, isLinked }: { job: JobDetail; find: string | undefined; isLinked: boolean }) {
  const isUnderWay = (status: JobStatus): boolean =>
    status?.some(({ state }) => state === 'running' || state === 'queued') ?? false;
  const { data } = useView<JobStatus>('jobStatus', { jid: job.jid, find }, (status) =>
    isUnderWay(status) ? 15 : undefined,
  );
  const known = data?.filter(({ state }) => DELIVERIES[state]) ?? [];
  // Those that were running at the last look may have returned since.
  const settled = known.filter(({ state }) => state !== 'running');
  const explained = new Set(settled.flatMap(({ ids }) => ids));
  const count = job.waiting.count - settled.reduce((sum, crowd) => sum + crowd.count, 0);
  const rest: Crowd = { count, ids: job.waiting.ids.filter((id) => !explained.has(id)).slice(0, Math.max(0, count)) };
  const isRunning = known.length > settled.length;
  return (
    <Card title="Not returned">
      {count > 0 && (
        <Absent
          tone={isRunning ? 'info' : 'plain'}
          state={isRunning ? 'running' : 'waiting'}
          crowd={rest}
          isLinked={isLinked}
        />
      )}
      {settled.map((crowd) => (
        <Absent
          key={crowd.state}
          tone={DELIVERIES[crowd.state] ?? 'plain'}
          state={crowd.state}
          detail={crowd.detail}
          crowd={crowd}
          isLinked={isLinked}
        />
      ))}
    </Card>
  );
}

function Absent({
  tone,
  state,
  detail,
  crowd,
  isLinked,
}: {
  tone: Tone;
  state: string;
  detail?: string;
  crowd: Crowd;
  isLinked: boolean;
}) {
  return (
    <article class="alert">
      <Badge tone={tone}>{state}</Badge>
      <div>
        <h3>{counted(crowd.count, 'minion')}</h3>
        {detail && <p>{detail}</p>}
        <Names crowd={crowd} isLinked={isLinked} />
      </div>
    </article>
  );
}
