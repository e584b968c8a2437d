import type { MinionRow, Slice } from '../../src/console/shapes.ts';
import { counted } from '../format.ts';
import { Ago, Card, Empty, Heading, Loaded } from '../parts/basics.tsx';
import { Choices, Pager, Search } from '../parts/controls.tsx';
import { LastHighstate, Presence } from '../parts/standing.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { link } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

const COLUMNS: readonly Column<MinionRow>[] = [
  { title: 'Minion', kind: 'fill', cell: ({ id }) => <a href={link('minions', id)}>{id}</a> },
  { title: 'Status', kind: 'fit', cell: (minion) => <Presence minion={minion} /> },
  { title: 'Last highstate', kind: 'wide fit', cell: (minion) => <LastHighstate minion={minion} /> },
  { title: 'System', kind: 'wide clip', cell: ({ system }) => system },
  { title: 'Version', kind: 'wider clip', cell: ({ version }) => version },
  { title: 'Address', kind: 'wider clip code', cell: ({ address }) => address },
  { title: 'Answered', kind: 'fit', cell: ({ last_answer }) => <Ago time={last_answer} /> },
];

export function Minions({ query }: PageProps) {
  const live = useView<Slice<MinionRow>>('minions', query, () => 5);
  return (
    <>
      <Heading title="Minions" note={live.data ? counted(live.data.total, 'minion') : '\u00a0'} />
      <div class="toolbar">
        <Search name="target" label="Target" hint="Part of an id, or a target: web* and G@os:Debian" query={query} />
        <Choices
          name="show"
          label="Status"
          query={query}
          choices={{ '': 'All', up: 'Up', down: 'Down', failing: 'Failing' }}
        />
      </div>
      <Loaded live={live}>
        {(slice) => (
          <Card>
            {slice.total > 0 ? (
              <Table columns={COLUMNS} rows={slice.rows} keyOf={({ id }) => id} />
            ) : (
              <Empty>No minion matches.</Empty>
            )}
            <Pager slice={slice} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
