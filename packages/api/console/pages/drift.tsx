import type { DriftRow, DriftStatus, Drift as Report } from '../../src/console/shapes.ts';
import { duration, number } from '../format.ts';
import { Ago, Badge, Card, Empty, Heading, Loaded, type Tone } from '../parts/basics.tsx';
import { Choices, Pager, Search } from '../parts/controls.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { link } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

const STATUSES: Readonly<Record<DriftStatus, readonly [words: string, tone: Tone]>> = {
  drifted: ['drifted', 'warn'],
  error: ['cannot plan', 'bad'],
  in_sync: ['in sync', 'good'],
  unchecked: ['not checked', 'plain'],
};

function Differences({ row: { id, jid, states = [], count = 0, error } }: { row: DriftRow }) {
  const more = count > states.length ? ` and ${number(count - states.length)} more` : '';
  const text = error ?? states.map((state) => state.id).join(', ') + more;
  return text && jid ? <a href={link('jobs', jid, { find: id })}>{text}</a> : null;
}

const COLUMNS: readonly Column<DriftRow>[] = [
  { title: 'Minion', kind: 'clip', cell: ({ id }) => <a href={link('minions', id)}>{id}</a> },
  {
    title: 'Status',
    kind: 'fit',
    cell: ({ status }) => <Badge tone={STATUSES[status][1]}>{STATUSES[status][0]}</Badge>,
  },
  { title: 'Differences', kind: 'fill', cell: (row) => <Differences row={row} /> },
  { title: 'Since', kind: 'fit', cell: ({ since }) => since && <Ago time={since} /> },
  { title: 'Checked', kind: 'wide fit', cell: ({ checked }) => <Ago time={checked ?? null} /> },
];

function noteOn({ counts, interval }: Report): string {
  const totals = Object.entries(STATUSES).map(
    ([status, [words]]) => `${number(counts[status as DriftStatus])} ${words}`,
  );
  return [...totals, interval ? `checked every ${duration(interval * 1000)}` : 'no checks are scheduled'].join(' · ');
}

export function Drift({ query, viewer }: PageProps) {
  const live = useView<Report>('drift', query, () => 10);
  return (
    <>
      <Heading title="Drift" note={live.data ? noteOn(live.data) : '\u00a0'}>
        {viewer.may.includes('run') && (
          <a class="button" href={link('run', '', { target: '*', fun: 'state.plan' })}>
            Check now…
          </a>
        )}
      </Heading>
      <div class="toolbar">
        <Search name="find" label="Find a minion" query={query} />
        <Choices
          name="show"
          label="Status"
          query={query}
          choices={{ '': 'Differing', in_sync: 'In sync', unchecked: 'Not checked' }}
        />
      </div>
      <Loaded live={live}>
        {(report) => (
          <Card>
            {report.total > 0 ? (
              <Table columns={COLUMNS} rows={report.rows} keyOf={({ id }) => id} />
            ) : (
              <Empty>
                {query.show || query.find ? 'No minion matches.' : 'No minion is known to differ from its highstate.'}
              </Empty>
            )}
            <Pager slice={report} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
