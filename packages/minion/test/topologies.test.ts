import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defaultOptions } from '@brine/config';
import { Counters, Logger } from '@brine/host';
import { openSpool } from '@brine/store';
import { type Dict, dict, type Fields, traverse } from '@brine/values';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';
import { Handover } from '../src/durable/handover.ts';
import { JobJournal } from '../src/durable/journal.ts';
import { SeenJobs } from '../src/durable/seen-jobs.ts';
import { Masters } from '../src/link/masters.ts';
import { SerialMark } from '../src/link/serial-mark.ts';
import type { Parcel } from '../src/outbox.ts';
import { Collector } from '../src/syndic/collector.ts';
import { Downlink } from '../src/syndic/downlink.ts';
import { Uplink } from '../src/syndic/uplink.ts';

const JID = '20261229140000000001';
const log = new Logger(() => {});
const jidOf = (number: number) => String(number).padStart(20, '0');

/** Options whose `cachedir` starts as the stored sample. */
function options(more: Fields = {}) {
  const cachedir = mkdtempSync(join(tmpdir(), 'topologies-'));
  onTestFinished(() => rmSync(cachedir, { recursive: true }));
  cpSync(join(ROOT, 'fixtures/store/topologies-1'), cachedir, { recursive: true, verbatimSymlinks: true });
  return defaultOptions('minion').update(dict({ id: 'm', cachedir, pki_dir: cachedir, ...more }));
}

async function uplinkOf(below: Fields, request: (command: string, load: Dict) => Promise<null>) {
  const [opts, counters, stop] = [options(), new Counters(), new AbortController()];
  const spool = await openSpool(opts);
  const masters = { find: () => ({ carrier: { isUp: true }, request }) } as unknown as Masters;
  const uplink = new Uplink({ opts, below: dict(below), log, counters, signal: stop.signal }, spool, masters);
  onTestFinished(async () => {
    stop.abort();
    await uplink.stopped();
    spool.close();
  });
  await uplink.resume();
  return counters;
}

it('remembers the latest jobs for the next daemon, in a file that stays small', () => {
  const opts = options();
  const seen = new SeenJobs(opts);
  expect(seen.has(JID)).toBe(true);
  for (let number = 1; number <= 2100; number++) seen.keep(jidOf(number));
  const next = new SeenJobs(opts);
  expect([JID, jidOf(1101), jidOf(2100)].map((jid) => next.has(jid))).toEqual([false, true, true]);
  expect(readFileSync(join(String(opts.get('cachedir')), 'recent_jobs.v1')).length).toBeLessThan(42_000);
});

it("keeps each master's serial", () => {
  const opts = options();
  for (const [key, serial] of [['a', 7] as const, ['b', 3] as const, ['a', 9] as const]) {
    const mark = new SerialMark(opts);
    mark.advance(key, serial);
    mark.save();
  }
  const isNew = (key: string, serial: number) => new SerialMark(opts).advance(key, serial);
  expect([isNew('a', 9), isNew('a', 10), isNew('b', 3), isNew('b', 4)]).toEqual([false, true, false, true]);
});

it("knows a job's master even from the stub that a full disk allows", () => {
  const publication = new JobJournal(options()).read(JID)?.publication;
  expect([publication?.get('fun'), publication?.get('brine_origin')]).toEqual(['cmd.run', '0123456789-abcdef0123']);
});

it('asks the journal to forget only the jobs that it may know', async () => {
  const journal = new JobJournal(options());
  const remove = vi.spyOn(journal, 'remove');
  const handover = new Handover(journal, { destinationsOfJob: () => [] } as never, log);
  const [outbox, result] = [{ deliver: async () => true } as never, dict({ return: true })];
  await handover.complete(jidOf(1), dict({}), { result, isUnjournalled: true }, outbox);
  await handover.complete(jidOf(2), dict({}), { result }, outbox);
  expect(remove.mock.calls).toEqual([[jidOf(2)]]);
});

it("gives a run's requisites to the master, and not to returners", async () => {
  const given: unknown[] = [];
  const send = async (result: Dict) => given.push(['returner', result.has('requisites')]);
  const deliver = async ({ read }: Parcel) => given.push(['master', read().has('requisites')]);
  const handover = new Handover(new JobJournal(options()), { destinationsOfJob: () => [{}], send } as never, log);
  const result = dict({ return: {}, requisites: [[0, 1, 'require']] });
  await handover.complete(jidOf(1), dict({}), { result }, { deliver } as never);
  expect(given).toEqual([
    ['returner', false],
    ['master', true],
  ]);
});

it("knows a job's master after a restart that has put another before it", () => {
  const mastersOf = (master: string[]) => new Masters(options({ master }), () => dict({}));
  const only = mastersOf(['old']);
  const publication = only.stamp(dict({ brine_origin: 'forged' }), only.leading);
  expect(mastersOf(['new', 'old']).senderOf(publication)?.address).toBe('old');
});

it('shuffles the masters, but for the one to fail back to', () => {
  const opts = options({ master: ['a', 'b', 'c'], random_master: true });
  vi.spyOn(Math, 'random').mockReturnValue(0.99);
  onTestFinished(() => void vi.restoreAllMocks());
  const order = () => new Masters(opts, () => dict({})).links.map(({ address }) => address).join('');
  expect(order()).toBe('cba');
  opts.set('master_failback', true);
  expect(order()).toBe('acb');
});

it('bounds the events that wait for a master', async () => {
  const { leading } = new Masters(options(), () => dict({}));
  leading.request = () => new Promise(() => {});
  for (let sent = 0; sent < 10_000; sent++) void leading.requestInTurn('_minion_event', dict({}));
  await expect(leading.requestInTurn('_minion_event', dict({}))).rejects.toThrow('10000 are waiting');
});

it("sends what a syndic's stored spool holds, in order", async () => {
  const sent: unknown[] = [];
  await uplinkOf({}, async (command, load) => {
    sent.push([command, traverse(load, command === '_minion_event' ? 'events:0:tag' : 'load:0:return:web:return')]);
    return null;
  });
  await expect.poll(() => sent.length).toBe(2);
  expect(sent).toEqual([
    ['_minion_event', 'news'],
    ['_syndic_return', 'kept'],
  ]);
});

it("holds a syndic's spool to its bound", async () => {
  const counters = await uplinkOf({ returner_log_max_bytes: 1 }, () => Promise.reject(new Error('away')));
  await expect.poll(() => counters.get('spool_entries_dropped')).toBe(2);
});

it("bounds the jobs that wait for a syndic's master, and passes each batch of a job on once", () => {
  const [opts, counters] = [options(), new Counters()];
  const scope = { opts, below: opts, log, counters, signal: AbortSignal.abort() };
  const downlink = new Downlink(scope, { addJob: () => new Promise(() => {}) } as never, {} as Masters);
  const accept = (jid: string, tgt: string) => downlink.accept(dict({ jid, tgt }), {} as never);
  expect([accept(JID, 'a'), accept(JID, 'b'), accept(JID, 'a')]).toEqual([true, true, false]);
  for (let number = 0; number < 10_000; number++) accept(jidOf(number), '*');
  expect(counters.get('jobs_dropped')).toBe(2);
});

it("bounds the events that wait for a syndic's disk, and then looks for the returns that it dropped", () => {
  const [opts, counters] = [options(), new Counters()];
  const scope = { opts, below: opts, log, counters, signal: AbortSignal.abort() };
  const collector = new Collector(scope, { job: () => new Promise(() => {}) } as never, {} as Masters, {} as Uplink);
  const inside = collector as unknown as { hear(tag: string, data: Dict): void; hasMissed: boolean };
  const data = dict({ id: 'web', return: true });
  for (let heard = 0; heard < 50_000; heard++) inside.hear(`salt/job/${JID}/ret/web`, data);
  expect(inside.hasMissed).toBe(false);
  inside.hear(`salt/job/${JID}/ret/web`, data);
  expect([counters.get('events_dropped'), inside.hasMissed]).toEqual([1, true]);
});
