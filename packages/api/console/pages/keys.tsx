import { useEffect, useState } from 'preact/hooks';
import type { KeyAction, KeyList, KeyRow, KeyState } from '../../src/console/shapes.ts';
import { counted, number } from '../format.ts';
import { Ago, Card, Empty, Heading, Loaded } from '../parts/basics.tsx';
import { Choices, Confirm, Pager, Search } from '../parts/controls.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { post, useAction, useView } from '../server.ts';
import type { PageProps } from './page.ts';

const STATES: Readonly<Record<KeyState, { title: string; note: string; actions: readonly KeyAction[] }>> = {
  pending: {
    title: 'Pending',
    note: 'Compare each fingerprint with “salt-call --local key.finger” on its minion.',
    actions: ['accept', 'reject', 'delete'],
  },
  accepted: { title: 'Accepted', note: 'These minions get jobs and their pillar.', actions: ['reject', 'delete'] },
  rejected: { title: 'Rejected', note: 'These minions are turned away.', actions: ['accept', 'delete'] },
  denied: {
    title: 'Denied',
    note: 'Each of these came under an id that already has another key.',
    actions: ['delete'],
  },
};
const ACTIONS: Readonly<Record<KeyAction, { verb: string; effect: string }>> = {
  accept: { verb: 'Accept', effect: 'Whoever holds an accepted key gets that minion’s jobs and pillar.' },
  reject: { verb: 'Reject', effect: 'A rejected minion is shut out at once, and stays so.' },
  delete: { verb: 'Delete', effect: 'A minion that is still running will offer its key again.' },
};

export function Keys({ query, viewer }: PageProps) {
  const state = (Object.keys(STATES) as KeyState[]).find((name) => name === query.state) ?? 'pending';
  const live = useView<KeyList>('keys', { ...query, state }, () => 3);
  const [ticked, setTicked] = useState<readonly KeyRow[]>([]);
  const [asked, setAsked] = useState<{ action: KeyAction; keys: readonly KeyRow[] }>();
  const change = useAction();
  useEffect(() => setTicked([]), [state]);

  const rows = live.data?.rows ?? [];
  const isTicked = (row: KeyRow): boolean =>
    ticked.some(({ id, fingerprint }) => id === row.id && fingerprint === row.fingerprint);
  const chosen = rows.filter(isTicked);
  const actions = STATES[state].actions.filter((action) => viewer.may.includes(action));
  const tick: Column<KeyRow> = {
    title: (
      <input
        type="checkbox"
        aria-label="Select all on this page"
        checked={chosen.length === rows.length}
        onChange={({ currentTarget }) => setTicked(currentTarget.checked ? rows : [])}
      />
    ),
    kind: 'tick',
    cell: (row) => (
      <input
        type="checkbox"
        aria-label={`Select ${row.id}`}
        checked={isTicked(row)}
        onChange={() => setTicked(isTicked(row) ? chosen.filter((other) => other !== row) : [...chosen, row])}
      />
    ),
  };
  const columns: Column<KeyRow>[] = [
    ...(actions.length > 0 ? [tick] : []),
    { title: 'Minion and fingerprint', cell: (row) => <Key row={row} /> },
    { title: 'First seen', kind: 'wide fit', cell: ({ since }) => <Ago time={since} /> },
  ];
  const choices = Object.entries(STATES).map(([name, { title }]) => [
    name,
    <>
      {title} <small>{live.data && number(live.data.counts[name as KeyState])}</small>
    </>,
  ]);
  const close = (): void => {
    setAsked(undefined);
    change.clear();
    live.refresh();
  };

  return (
    <>
      <Heading title="Keys" note={STATES[state].note} />
      <div class="toolbar">
        <Search name="find" label="Find an id" query={query} />
        <Choices name="state" label="State" query={query} choices={Object.fromEntries(choices)} />
      </div>
      <Loaded live={live}>
        {(slice) => (
          <Card>
            {slice.total > 0 ? (
              <Table columns={columns} rows={rows} keyOf={({ id }) => id} />
            ) : (
              <Empty>No {state} keys.</Empty>
            )}
            <Pager slice={slice} />
            {slice.total > 0 && actions.length > 0 && (
              <div class="buttons selection">
                <span>{number(chosen.length)} selected</span>
                {actions.map((action) => (
                  <button
                    key={action}
                    type="button"
                    class={action === 'accept' ? 'primary' : undefined}
                    disabled={chosen.length === 0}
                    onClick={() => setAsked({ action, keys: chosen })}
                  >
                    {ACTIONS[action].verb}
                  </button>
                ))}
              </div>
            )}
          </Card>
        )}
      </Loaded>
      {asked && (
        <Confirm
          title={`${ACTIONS[asked.action].verb} ${counted(asked.keys.length, 'key')}?`}
          verb={ACTIONS[asked.action].verb}
          isDangerous={asked.action !== 'accept'}
          action={change}
          onConfirm={() => change.act(() => post('changeKeys', { ...asked, state }).then(close))}
          onCancel={close}
        >
          <p>{ACTIONS[asked.action].effect}</p>
          {asked.keys.map((row) => (
            <Key key={row.id} row={row} />
          ))}
        </Confirm>
      )}
    </>
  );
}

function Key({ row: { id, fingerprint } }: { row: KeyRow }) {
  return (
    <div class="key">
      <b>{id}</b>
      <span class="code faint">{fingerprint}</span>
    </div>
  );
}
