import { EventEmitter } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EventBus } from '@brine/events';
import { Cleanups, Counters, Logger } from '@brine/host';
import { openStore, type Postgres } from '@brine/store';
import { dict } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import type { Term } from '../src/duties/term.ts';
import { MAX_TRACKED, Progress } from '../src/features/reactor/progress.ts';
import { EVENT_STREAM, Journal, MAX_HELD_BYTES } from '../src/journal.ts';

async function scratch() {
  const cachedir = mkdtempSync(join(tmpdir(), 'duties-'));
  const scope = { opts: dict({ cachedir }), log: new Logger(() => {}), counters: new Counters() };
  const store = await openStore(scope.opts);
  onTestFinished(async () => {
    await store.close();
    rmSync(cachedir, { recursive: true });
  });
  const { log, documents } = store;
  const term: Term = {
    log,
    documents,
    cleanups: new Cleanups(),
    isSure: true,
    isHandOver: true,
    persist: (step) => step(),
  };
  return { scope, store, load: () => Progress.load(scope, term) };
}

it('leaves the next reactor a cursor before the oldest unfinished event, and notes on the later ones', async () => {
  const { store, load } = await scratch();
  const first = await load();
  const notes = [1, 2, 3].map((seq) => first.open(seq));
  first.position = 4;
  [notes[0].isDone, notes[1].reactions.a, notes[2].isDone] = [true, { starts: 1 }, true];
  await Promise.all([1, 2, 3].map((seq) => first.save(seq)));

  const second = await load();
  const unfinished = second.open(2);
  expect([second.position, unfinished, second.open(3).isDone]).toEqual([1, { reactions: { a: { starts: 1 } } }, true]);
  [second.position, unfinished.isDone] = [4, true];
  await second.save(2);
  expect([(await load()).position, (await store.documents.all('reactor/progress')).size]).toEqual([4, 0]);
});

it('stops keeping track of an event that too many have overtaken', async () => {
  const { scope, load } = await scratch();
  const progress = await load();
  progress.open(1);
  for (let seq = 2; seq <= MAX_TRACKED + 1; seq++) progress.open(seq).isDone = true;
  progress.position = MAX_TRACKED + 1;
  await progress.save();
  expect([(await load()).position, scope.counters.get('reactor_events_untracked')]).toEqual([MAX_TRACKED + 1, 1]);
});

it("holds the master's own events while the database is away, up to a bound", async () => {
  const { scope, store } = await scratch();
  const bus = new EventBus(scope);
  const postgres: Pick<Postgres, 'fault' | 'events'> = {
    fault: { kind: 'away', message: '' },
    events: new EventEmitter(),
  };
  const journal = new Journal({ ...scope, bus }, store.log, postgres);
  journal.keep(() => true);
  bus.fire('held', dict());
  bus.fire('too large', dict({ text: 'x'.repeat(MAX_HELD_BYTES) }));
  await new Promise(setImmediate);
  postgres.fault = undefined;
  postgres.events.emit('recovery');
  await journal.stored();
  const entries = await store.log.read(EVENT_STREAM, 0, { maxEntries: 9, maxBytes: 9999 });
  expect([entries.map(({ tag }) => tag), scope.counters.get('events_not_logged')]).toEqual([['held'], 1]);
});
