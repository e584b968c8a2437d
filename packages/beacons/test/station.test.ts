import { Counters, Logger } from '@brine/host';
import { type Dict, dict, dumpJson } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Station } from '../src/index.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const POLLS: Record<string, () => Promise<Dict[]>> = {
  quick: async () => [dict({ tag: 'end', n: 1 })],
  stuck: () => new Promise(() => {}),
  slow: () => new Promise((resolve) => setTimeout(resolve, 2500, [dict()])),
  broken: () => Promise.reject(new Error('no such luck')),
};

function openStation(config: string) {
  const seen = { sent: [] as { tag: string }[], steps: [] as string[], isStateRun: false, counters: new Counters() };
  const station = new Station({
    ...{ id: 'm', shortestMs: 1000, log: new Logger(() => {}), counters: seen.counters },
    watchStateRuns: () => () => seen.isStateRun,
    fault: async ({ fault }) => fault,
    open({ name, module }) {
      seen.steps.push(`open ${name}`);
      return { sensor: { poll: POLLS[module] as never, close: () => void seen.steps.push(`close ${name}`) } };
    },
    send: (events) => seen.sent.push(...JSON.parse(dumpJson(events))),
    onSpent: ({ name }) => seen.steps.push(`spent ${name}`),
  });
  const configure = (text: string) => station.configure(loadYaml(text) as Dict);
  configure(config);
  /** The tags that are sent in the next so many seconds. */
  const during = async (seconds: number) => {
    const since = seen.sent.length;
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    return seen.sent.slice(since).map(({ tag }) => tag.replace('salt/beacon/m/', ''));
  };
  return { seen, configure, during };
}

it('polls each beacon at its interval, under its own name', async () => {
  const { seen, during } = openStation(`
    a: [{beacon_module: quick}, {interval: 3}]
    quick: [{interval: 0.1}]
    monthly: [{beacon_module: quick, interval: 2592000}]`);
  expect((await during(3)).sort()).toEqual(['a/end', 'quick/end', 'quick/end', 'quick/end']);
  expect(seen.sent).toContainEqual({ tag: 'salt/beacon/m/a/end', data: { n: 1, id: 'm' }, beacon_name: 'quick' });
});

it('reports a beacon that hangs or overruns, once, and keeps polling the others', async () => {
  const { seen, during } = openStation('{stuck: [], slow: [], quick: []}');
  const tags = await during(10);
  expect(tags.filter((tag) => tag === 'quick/end')).toHaveLength(10);
  const [stuck, slow] = ['salt/minion/m/beacon/stuck/slow', 'salt/minion/m/beacon/slow/slow'];
  expect(tags.filter((tag) => tag !== 'quick/end')).toEqual(['slow/', stuck, slow, 'slow/']);
  expect(seen.counters.get('beacon_polls_slow')).toBe(3);
});

it('reports a lasting failure once, and an invalid config', async () => {
  const { seen, during } = openStation('{broken: [], quick: {}}');
  expect(await during(5)).toEqual([
    'salt/minion/m/beacon/quick/invalid',
    'broken/',
    'salt/minion/m/beacon/broken/failed',
  ]);
  expect(seen.sent.at(-1)).toMatchObject({ data: { beacon: 'broken', error: 'no such luck' } });
  expect(seen.counters.get('beacon_polls_failed')).toBe(5);
});

it('restarts only the beacons whose config has changed', async () => {
  const { seen, configure, during } = openStation('{quick: [], slow: [], broken: [{enabled: false}]}');
  await during(0);
  configure('{quick: [], slow: [{interval: 9}]}');
  await during(0);
  configure('{quick: [], enabled: false}');
  expect(await during(20)).toEqual([]);
  expect(seen.steps).toEqual(['open quick', 'open slow', 'close slow', 'open slow', 'close quick', 'close slow']);
});

it('waits for a state run to end, and obeys run_once', async () => {
  const { seen, during } = openStation('quick: [{disable_during_state_run: true}, {run_once: true}]');
  seen.isStateRun = true;
  expect(await during(3)).toEqual([]);
  seen.isStateRun = false;
  expect(await during(3)).toEqual(['quick/end']);
  expect(seen.steps).toEqual(['open quick', 'spent quick', 'close quick']);
});
