import type { Alert, JobList, Overview as OverviewData, Point } from '../../src/console/shapes.ts';
import { age, counted, duration, number } from '../format.ts';
import { Badge, Card, Empty, Heading, Loaded, Names, type Tone } from '../parts/basics.tsx';
import { Chart } from '../parts/chart.tsx';
import { JobTable } from '../parts/job-table.tsx';
import { Masters, STATUSES } from '../parts/masters.tsx';
import { link } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

const MAX_COLUMNS = 60;

export function Overview({ viewer }: PageProps) {
  const live = useView<OverviewData>('overview', {}, () => 3);
  const jobs = useView<JobList>('jobs', { size: 5 }, () => 3);
  const { data } = live;
  const [tone, status] = STATUSES[data?.status ?? 'ok'];
  return (
    <>
      <Heading
        title="Overview"
        note={data && `${counted(data.minions.accepted, 'minion')} · master up for ${age(data.started)}`}
      >
        {data && !live.error && <span class={`badge large ${tone}`}>{status}</span>}
      </Heading>
      <Loaded live={live}>
        {({ minions, alerts, points, masters }) => (
          <>
            <div class="tiles">
              <Tile
                name="Up"
                count={minions.up}
                tone="good"
                note="answering"
                href={link('minions', '', { show: 'up' })}
              />
              <Tile
                name="Down"
                count={minions.down}
                tone="bad"
                note="not answering"
                href={link('minions', '', { show: 'down' })}
              />
              <Tile name="Pending" count={minions.pending} tone="info" note="keys to review" href={link('keys')} />
              <Tile
                name="Failing"
                count={minions.failing}
                tone="warn"
                note="with failed states"
                href={link('minions', '', { show: 'failing' })}
              />
            </div>
            {masters && <Masters masters={masters} />}
            {points && <Charts points={points} />}
            <Card title="Open alerts">
              {alerts.length === 0 && <Empty>Nothing is wrong.</Empty>}
              {alerts.map((alert) => (
                <OpenAlert
                  key={`${alert.name} ${alert.subject} ${alert.master}`}
                  alert={alert}
                  mayLink={viewer.may.includes('minions')}
                />
              ))}
            </Card>
            <Card title="Recent jobs" aside={<a href={link('jobs')}>All jobs</a>}>
              {jobs.data && <JobTable rows={jobs.data.rows} none="No job has run yet." />}
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}

function Tile({
  name,
  count,
  tone,
  note,
  href,
}: {
  name: string;
  count: number;
  tone: Tone;
  note: string;
  href: string;
}) {
  return (
    <a class={`card tile ${count > 0 ? tone : 'plain'}`} href={href}>
      <span>{name}</span>
      <b>{number(count)}</b>
      <small>{note}</small>
    </a>
  );
}

function OpenAlert({
  alert: { name, severity, summary, remedy, since, items, count, master },
  mayLink,
}: {
  alert: Alert;
  mayLink: boolean;
}) {
  return (
    <article class="alert">
      <Badge tone={severity === 'critical' ? 'bad' : 'warn'}>{severity}</Badge>
      <div>
        <h3>{master ? `${master}: ${summary}` : summary}</h3>
        <p>{remedy.split('`').map((text, index) => (index % 2 ? <code key={index}>{text}</code> : text))}</p>
        {count > 1 && (
          <Names
            crowd={{ ids: items, count }}
            isLinked={mayLink && /^(?:minions_down|states_failing|clock_skew)$/.test(name)}
          />
        )}
      </div>
      <span class="faint">for {age(since)}</span>
    </article>
  );
}

function Charts({ points }: { points: readonly Point[] }) {
  const size = Math.ceil(points.length / MAX_COLUMNS);
  // Counted from the end, so that the latest column is a whole one.
  const columns = Array.from({ length: Math.floor(points.length / size) || 0 }, (_, index) =>
    points.slice((points.length % size) + index * size).slice(0, size),
  );
  const times = columns.map((column) => column.at(-1)?.time ?? 0);
  const each = (key: keyof Point, combine: (values: number[]) => number): (number | null)[] =>
    columns
      .map((column) => column.flatMap((point) => point[key] ?? []))
      .map((values) => (values.length > 0 ? combine(values) : null));
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const middle = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
  return (
    <div class="pair">
      <Chart
        title="Ping latency"
        kind="lines"
        times={times}
        label={duration}
        series={[
          { name: 'slowest', tone: 'plain', values: each('ping_max', (values) => 1000 * Math.max(...values)) },
          { name: 'median', tone: 'info', values: each('ping_median', (values) => 1000 * middle(values)) },
        ]}
      />
      <Chart
        title="Job outcomes"
        kind="bars"
        times={times}
        label={number}
        series={[
          { name: 'succeeded', tone: 'good', values: each('succeeded', sum) },
          { name: 'failed', tone: 'bad', values: each('failed', sum) },
        ]}
      />
    </div>
  );
}
