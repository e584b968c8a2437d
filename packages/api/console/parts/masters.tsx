import type { Master } from '../../src/console/shapes.ts';
import { age, number } from '../format.ts';
import { Ago, Badge, Card } from './basics.tsx';
import { type Column, Table } from './table.tsx';

export const STATUSES = {
  ok: ['good', 'Healthy'],
  warning: ['warn', 'Needs attention'],
  critical: ['bad', 'Critical'],
  down: ['bad', 'Down'],
  unknown: ['plain', 'Unknown'],
} as const;

const isHeard = ({ status }: Master): boolean => status !== 'down' && status !== 'unknown';

const COLUMNS: readonly Column<Master>[] = [
  {
    title: 'Master',
    cell: (master) => (
      <>
        <b>{master.id}</b> {master.this && <span class="faint">this one</span>}
      </>
    ),
  },
  { title: 'Status', cell: ({ status }) => <Badge tone={STATUSES[status][0]}>{STATUSES[status][1]}</Badge> },
  { title: 'Minions', cell: (master) => (isHeard(master) ? number(master.minions) : '') },
  { title: 'Duties', kind: 'wide', cell: ({ duties }) => duties.join(', ') },
  { title: 'Host', kind: 'wide', cell: ({ host }) => host },
  { title: 'Version', kind: 'wide fit', cell: ({ version }) => version },
  {
    title: 'Up for',
    kind: 'wide fit',
    cell: (master) =>
      isHeard(master) ? (
        age(master.started)
      ) : (
        <span class="faint">
          last seen <Ago time={master.last_seen} />
        </span>
      ),
  },
];

/** The members of a cluster. */
export function Masters({ masters }: { masters: readonly Master[] }) {
  return (
    <Card title="Masters">
      <Table columns={COLUMNS} rows={masters} keyOf={({ id }) => id} />
    </Card>
  );
}
