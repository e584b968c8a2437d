import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeBody, EventBus, encodeBody } from '@brine/events';
import { Counters, Logger } from '@brine/host';
import { dict, type Fields, type Value } from '@brine/values';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import type { RenderPool } from '../src/lane.ts';
import { renderingToValue } from '../src/reaction.ts';
import { Reactor } from '../src/reactor.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const pass = (milliseconds = 1) => vi.advanceTimersByTimeAsync(milliseconds);

/** A reactor whose workers are scripted by each event: `hang` never ends, and `crash` ends the worker. */
function start(config: Fields, maxActive = 1000, perform = async () => {}) {
  const [logged, rendered, announced] = [[] as string[], [] as Value[], [] as [string, unknown][]];
  const log = new Logger(({ message }) => logged.push(message));
  const scope = {
    opts: dict({ reactor: [{ 'a/*': 'a.sls' }, { b: 'b.sls' }], ...config }),
    log,
    counters: new Counters(),
  };
  const bus = new EventBus(scope);
  const pool: RenderPool = {
    async run({ services }) {
      await null;
      for (const [body] of (services.take?.(null) ?? []) as [Buffer][]) {
        const { data } = decodeBody(body);
        if (data.has('hang')) await new Promise(() => {});
        if (data.has('crash')) throw new Error('its process was ended by SIGKILL');
        rendered.push(data.get('n') ?? null);
        const reaction = {
          file: '',
          line: 1,
          id: '',
          kind: 'runner' as const,
          fun: '',
          args: [],
          kwargs: dict(),
          terms: dict(),
        };
        services.rendered?.([renderingToValue({ reactions: [reaction], faults: [] }), false]);
      }
      return null;
    },
  };
  const reactor = new Reactor({ ...scope, bus, maxActive, openPool: () => pool, ask: async () => null, perform });
  bus.addListener((tag, body) => {
    if (tag.startsWith('brine/')) announced.push([tag, Object.fromEntries(decodeBody(body).data)]);
  });
  const fire = (tag: string, data: Fields) => bus.fire(tag, dict(data));
  return { ...scope, reactor, fire, logged, rendered, announced };
}

it('drops, counts and announces what does not fit in the queue, and then recovers', async () => {
  const { fire, rendered, counters, announced } = start({ reactor_worker_hwm: 2 });
  for (const n of [1, 2, 3, 4]) fire('b', { n });
  await pass();
  fire('b', { n: 5 });
  await pass();
  expect([rendered, counters.get('reactor_events_dropped')]).toEqual([[1, 2, 5], 2]);
  expect(announced).toMatchObject([['brine/reactor/dropped', { tag: 'b', dropped: 1 }]]);
});

it('keeps events waiting while too many reactions are under way', async () => {
  const { fire, rendered } = start({}, 2, () => new Promise((resolve) => setTimeout(resolve, 100)));
  for (const n of [1, 2, 3]) fire('b', { n });
  await pass(50);
  expect(rendered).toEqual([1, 2]);
  await pass(100);
  expect(rendered).toEqual([1, 2, 3]);
});

it('is not held up by more hanging templates than it has workers', async () => {
  const { fire, rendered } = start({ reactor_worker_threads: 2 });
  for (let count = 0; count < 20; count++) fire('a/slow', { hang: true });
  fire('b', { n: 1 });
  await pass(400);
  expect(rendered).toEqual([1]);
  await pass(5000);
  fire('a/slow', { hang: true });
  fire('b', { n: 2 });
  await pass();
  expect(rendered).toEqual([1, 2]);
});

it('loses only the event that a worker died on', async () => {
  const { fire, rendered, announced } = start({});
  for (const data of [{ n: 1 }, { crash: true }, { n: 3 }]) fire('b', data);
  await pass();
  expect(rendered).toEqual([1, 3]);
  expect(announced).toMatchObject([
    ['brine/reactor/error', { file: 'b.sls', error: expect.stringContaining('SIGKILL') }],
  ]);
});

it('debounces by tag and minion, to the last event', async () => {
  const { fire, rendered } = start({ reactor_limits: { 'a/*': { debounce: 1 } } });
  fire('a/1', { id: 'm1', n: 1 });
  fire('a/1', { id: 'm2', n: 2 });
  fire('a/2', { id: 'm1', n: 3 });
  await pass(900);
  fire('a/1', { id: 'm1', n: 4 });
  await pass(900);
  expect(rendered).toEqual([2, 3]);
  await pass(200);
  expect(rendered).toEqual([2, 3, 4]);
});

it('answers a group that is never quiet after ten periods', async () => {
  const { fire, rendered } = start({ reactor_limits: { 'a/*': { debounce: 1, group_by: 'data:site' } } });
  for (let n = 0; n < 15; n++) {
    fire(`a/${n}`, { n, data: { site: 'north' } });
    await pass(700);
  }
  expect(rendered).toEqual([14]);
});

it('limits the rate of each group, says so once, and lets it pass again later', async () => {
  const limits = { b: { rate_limit: 2, rate_period: 10, group_by: 'id' } };
  const { fire, rendered, announced, counters } = start({ reactor_limits: limits });
  for (const n of [1, 2, 3, 4]) fire('b', { id: 'm1', n });
  fire('b', { id: 'm2', n: 5 });
  await pass(10_000);
  fire('b', { id: 'm1', n: 6 });
  await pass();
  expect([rendered, counters.get('reactor_events_limited')]).toEqual([[1, 2, 5, 6], 2]);
  expect(announced).toMatchObject([['brine/reactor/limited', { rule: 'b', group: 'm1' }]]);
});

it('follows edits to a map file, and outlasts a bad one', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'reactor-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'map');
  writeFileSync(path, '- first: a.sls');
  const { fire, rendered, logged } = start({ reactor: path });
  for (const [n, text] of ['- first: a.sls', '- second: a.sls', '- a: b: c'].entries()) {
    writeFileSync(path, text);
    fire('second', { n });
    await pass();
  }
  expect(rendered).toEqual([1, 2]);
  expect(logged).toEqual([expect.stringMatching(/map:1:.*keeps its earlier rules/)]);
});

it.each([
  [{ reactor: [{ a: 'a.sls', b: 'b.sls' }] }, 'each have one tag and its files'],
  [{ reactor: '/no/such/map' }, "Cannot use the reactor's map /no/such/map"],
  [{ reactor_limits: { b: { debonce: 1 } } }, "Did you mean 'debounce'?"],
  [{ reactor_limits: { b: { debounce: 'soon' } } }, 'must be a number of seconds'],
  [{ reactor_limits: { b: { rate_period: 1 } } }, "needs a 'rate_limit'"],
])('refuses to start with %j', (config, message) => {
  expect(() => start(config)).toThrow(message);
});

it('lets go of an event from a log only when it is answered, replaced or passed over', async () => {
  const { reactor } = start({ reactor_limits: { 'a/*': { debounce: 1 } } });
  const released: string[] = [];
  for (const [name, tag] of Object.entries({ replaced: 'a/1', held: 'a/1', slow: 'b', unmatched: 'c' })) {
    let holds = 0;
    reactor.answer(tag, encodeBody({ tag, data: dict() }), {
      hold: () => void holds++,
      release: () => void (--holds === 0 && released.push(name)),
      perform: () => new Promise((resolve) => setTimeout(resolve, 500)),
    });
  }
  await pass(400);
  expect(released).toEqual(['replaced', 'unmatched']);
  await pass(1000);
  expect(released.slice(2)).toEqual(['slow']);
  await pass(200);
  expect(released.slice(3)).toEqual(['held']);
});
