import { Counters } from '@brine/host';
import { dict, type Fields, toValue } from '@brine/values';
import { afterEach, expect, test, vi } from 'vitest';
import { bearsOnDrift, type DriftRecord, recordAfter, statusNow } from '../src/drift/records.ts';
import { isDue, readDriftSettings } from '../src/drift/settings.ts';
import { MAX_MINIONS_SHOWN, MAX_WATCHED_JOBS, ProgressBoard } from '../src/features/progress.ts';

afterEach(() => vi.useRealTimers());

test('the progress board holds only so many minions, of so many jobs, while somebody watches', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const counters = new Counters();
  const board = new ProgressBoard(counters);
  const note = dict({ jid: 'j', state: 'x'.repeat(10_000), done: 1, total: 2 });
  expect(board.note('m', note)).toBe(false);
  board.watch('j', 10_000);
  for (let count = 0; count < MAX_MINIONS_SHOWN; count++) expect(board.note(`m${count}`, note)).toBe(true);
  expect(board.note('late', note)).toBe(100);
  board.forget('j', 'm0');
  expect(board.note('late', note)).toBe(true);
  expect(board.watch('j', 1).get('late')).toEqual(dict({ state: 'x'.repeat(200), done: 1, total: 2 }));
  for (let count = 0; count < MAX_WATCHED_JOBS; count++) board.watch(`other${count}`, 1);
  expect(Object.fromEntries(counters.all())).toEqual({ progress_notes_deferred: 1, progress_watches_refused: 1 });
  vi.advanceTimersByTime(11_000);
  expect(board.note('late', note)).toBe(false);
});

test('each minion is checked once in an interval, spread over the splay', () => {
  const ids = Array.from({ length: 200 }, (_, index) => `m${index}`);
  const due = [0, 1, 2, 3].map(
    (step) => ids.filter((id) => isDue(id, { interval: 40, splay: 20 }, 10 * step, 10 * step + 10)).length,
  );
  expect((due[0] ?? 0) + (due[1] ?? 0)).toBe(200);
  expect(due.map((count) => count > 70)).toEqual([true, true, false, false]);
});

test.each([
  [{ intervall: 1 }, "Did you mean 'interval'"],
  [{ interval: 0 }, '1 second or more'],
  [{ interval: 10, splay: 11 }, 'not be longer'],
  [{ target: 'a and' }, 'not a compound target'],
])('the drift option %j is refused', (drift, words) => {
  expect(() => readDriftSettings(dict({ drift }))).toThrow(words);
});

test('a minion that misses its checks is no longer in sync, but stays drifted', () => {
  const aged = (status: string, hours: number) =>
    statusNow({ status, checked: Date.now() / 1000 - hours * 3600 } as DriftRecord, 3600);
  expect([aged('in_sync', 2), aged('in_sync', 4), aged('drifted', 4)]).toEqual(['in_sync', 'unchecked', 'drifted']);
});

test('drift dates from when it was first seen, through errors, until a plan or a run finds none', () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const planOf = (...states: Fields[]) => ({ plan: 'p', states });
  const ran = { 'a_|-b_|-c_|-d': { result: true } };
  const change = { id: 'a', action: 'change' };
  const calls: [string, Fields | string[], Fields, string][] = [
    ['state.plan', planOf({ ...change, every_run: true }), {}, 'in_sync 0'],
    ['state.plan', planOf(change), {}, 'drifted 1'],
    ['state.plan', ['Rendering failed'], {}, 'error 2'],
    ['state.plan', planOf(change), {}, 'drifted 1'],
    ['state.plan', ['The function "state.apply" is running as PID 1'], {}, 'drifted 1'],
    ['state.plan', planOf(), { mods: 'other' }, 'drifted 1'],
    ['state.apply', ran, { test: true }, 'drifted 1'],
    ['state.apply', ran, { exclude: 'a' }, 'drifted 1'],
    ['state.apply_plan', ran, { plan: 'other' }, 'drifted 1'],
    ['state.apply_plan', ran, { plan: 'p' }, 'in_sync 9'],
    ['state.plan', planOf(change), {}, 'drifted 10'],
    ['state.apply', ran, {}, 'in_sync 11'],
  ];
  let record: DriftRecord | undefined;
  const seen = calls.map(([fun, value, kwargs], second) => {
    vi.setSystemTime(second * 1000);
    const call = { fun, args: [dict(kwargs)], value: toValue(value), succeeded: true };
    record = (bearsOnDrift(call) && recordAfter(call, 'j', record)) || record;
    return `${record?.status} ${record?.since}`;
  });
  expect(seen).toEqual(calls.map((call) => call[3]));
});
