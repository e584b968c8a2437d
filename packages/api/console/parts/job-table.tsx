import type { JobHead } from '../../src/console/shapes.ts';
import { number } from '../format.ts';
import { link } from '../route.ts';
import { Ago, Badge, Empty } from './basics.tsx';
import { type Column, Table } from './table.tsx';

export function Progress({ job: { expected, returned, failed } }: { job: JobHead }) {
  // One failure among thousands must still show.
  const share = (count: number) => ({ flexGrow: count, minWidth: count > 0 ? '3px' : '0' });
  return (
    <span class="progress" role="img" aria-label={`${returned} of ${expected} returned, ${failed} failed`}>
      <i class="good" style={share(returned - failed)} />
      <i class="bad" style={share(failed)} />
      <i style={share(expected - returned)} />
    </span>
  );
}

function Outcome({ job: { expected, returned, failed } }: { job: JobHead }) {
  if (failed > 0) return <Badge tone="bad">{number(failed)} failed</Badge>;
  if (returned < expected)
    return (
      <Badge tone="warn">
        {number(returned)} of {number(expected)}
      </Badge>
    );
  return <Badge tone="good">{number(returned)} ok</Badge>;
}

const COLUMNS: readonly Column<JobHead>[] = [
  {
    title: 'Function',
    kind: 'fill',
    cell: ({ jid, fun, args, isDryRun }) => (
      <>
        <a class="code" href={link('jobs', jid)}>
          {fun}
        </a>{' '}
        {isDryRun && <Badge tone="info">dry run</Badge>} <span class="code faint">{args}</span>
      </>
    ),
  },
  { title: 'Target', kind: 'wide clip code', cell: ({ target }) => target },
  { title: 'User', kind: 'wide clip', cell: ({ user }) => user },
  { title: 'Started', kind: 'fit', cell: ({ time }) => <Ago time={time} /> },
  { title: 'Returned', kind: 'wide', cell: (job) => <Progress job={job} /> },
  { title: 'Outcome', kind: 'fit', cell: (job) => <Outcome job={job} /> },
];

export function JobTable({ rows, none }: { rows: readonly JobHead[]; none: string }) {
  return rows.length > 0 ? <Table columns={COLUMNS} rows={rows} keyOf={({ jid }) => jid} /> : <Empty>{none}</Empty>;
}
