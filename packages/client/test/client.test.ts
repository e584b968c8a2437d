import { dict } from '@brine/values';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { LocalClient, narrowToSubset, runInBatches } from '../src/index.ts';
import { MAX_EARLY_RETURNS, ReturnRouter } from '../src/returns.ts';
import { SimulatedMaster } from './simulated-master.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const WORK = { tgt: '*', fun: 'job.work' };

function fleet(minions) {
  const master = new SimulatedMaster(minions);
  const client = new LocalClient(dict({ timeout: 5, gather_job_timeout: 10, nodegroups: { web: 'w*' } }), master);
  /** Each event as `second kind id`. */
  async function timeline(events) {
    const seen = [];
    const reading = (async () => {
      for await (const { kind, id, minions: ids } of await events) {
        seen.push(`${Math.round(master.now)} ${kind} ${id ?? ids ?? ''}`.trim());
      }
    })();
    await Promise.all([reading, vi.advanceTimersByTimeAsync(500_000)]);
    return seen;
  }
  return {
    master,
    client,
    follow: (job) => timeline(client.start(job).then((running) => running.outcomes)),
    batch: (options, job = WORK) => timeline(runInBatches(client, job, options)),
  };
}

describe('gathering', () => {
  test('returns that overtake the reply are kept, and no timer is waited for', async () => {
    const outcomes = await fleet({ a: {}, b: {} }).client.run({ tgt: '*', fun: 'test.ping' });
    expect(outcomes.map(({ id, value }) => [id, value])).toEqual([
      ['a', true],
      ['b', true],
    ]);
  });

  test('a target that matches nobody gives nothing', async () => {
    expect(await fleet({ a: {} }).client.start({ tgt: 'z', fun: 'test.ping' })).toBeUndefined();
  });

  test('a dead minion is given up after both timeouts, and an unknown id follows it', async () => {
    const { follow } = fleet({ a: { seconds: 1 }, b: { down: true } });
    expect(await follow({ ...WORK, tgt: ['0', 'a', 'b'], tgtType: 'list' })).toEqual([
      '1 returned a',
      '15 silent b',
      '15 silent 0',
    ]);
  });

  test('a slow minion is waited for as long as it says that it runs the job', async () => {
    const { follow, master } = fleet({ a: { seconds: 1 }, b: { seconds: 32 } });
    expect(await follow(WORK)).toEqual(['1 returned a', '32 returned b']);
    expect(master.published.slice(1).map(({ at, tgt }) => `${Math.round(at)} ${tgt}`)).toEqual(['5 b', '15 b', '25 b']);
  });

  test('a minion that dies during the job is noticed', async () => {
    expect(await fleet({ a: { seconds: 100, diesAt: 20 } }).follow(WORK)).toEqual(['35 silent a']);
  });

  test('a second return is ignored, and a minion that the master did not expect is shown', async () => {
    const { follow, master } = fleet({ a: { seconds: 1 }, b: { seconds: 3 } });
    setTimeout(() => ['a', 'extra'].map((id) => master.answer(id, 'jid0', 'again')), 2000);
    expect(await follow(WORK)).toEqual(['1 returned a', '2 returned extra', '3 returned b']);
  });

  test('the highest code of a job of several functions counts', async () => {
    const { client } = fleet({ a: { retcode: { f: 0, g: 3, h: 1 } } });
    const [[outcome]] = await Promise.all([client.run(WORK), vi.advanceTimersByTimeAsync(1)]);
    expect(outcome.retcode).toBe(3);
  });

  test('a job outlasts a restart of the master', async () => {
    const { follow, master } = fleet({ a: { seconds: 20 } });
    setTimeout(() => master.stop(), 3000);
    setTimeout(() => Object.assign(master, { reachable: true }), 9000);
    expect(await follow(WORK)).toEqual(['20 returned a']);
  });

  test('returns that were stored meanwhile are found, a few at a time, even if the first look fails', async () => {
    const { follow, master } = fleet({ a: { seconds: 4 }, b: { seconds: 4 }, c: { down: true } });
    master.storedReturns = vi
      .fn(async (jid, [id]) => (id === 'c' ? [] : [dict({ id, jid, return: 'done' })]))
      .mockRejectedValueOnce(new Error('It is still starting'));
    setTimeout(() => master.stop(), 3000);
    setTimeout(() => Object.assign(master, { reachable: true }), 9000);
    expect((await follow(WORK)).map((line) => line.replace(/^\d+ /, ''))).toEqual([
      'returned a',
      'returned b',
      'silent c',
    ]);
  });

  test('a master that stays away is an error that names the job', async () => {
    const { follow, master } = fleet({ a: { seconds: 60 } });
    setTimeout(() => master.stop(), 3000);
    await expect(follow(WORK)).rejects.toThrow('Lost track of job jid0. Cannot reach the master.');
  });

  test('closing the client ends the wait and leaves no timer', async () => {
    const { client } = fleet({ a: { down: true } });
    const running = client.run({ tgt: '*', fun: 'test.ping' });
    await vi.advanceTimersByTimeAsync(1000);
    client.close();
    await expect(running).rejects.toThrow('closed');
    expect(vi.getTimerCount()).toBe(0);
  });

  test("other jobs' returns are held only up to a bound while a reply is due", async () => {
    const master = new SimulatedMaster({});
    const router = new ReturnRouter(master);
    const heard = [];
    const publish = async () => {
      for (let count = 0; count < MAX_EARLY_RETURNS; count++) master.answer('x', 'other', true);
      master.answer('a', 'ours', true);
      return { jid: 'ours', minions: ['a'], missing: [] };
    };
    await router.follow(publish, ({ id }) => heard.push(id));
    expect([heard, router.dropped]).toEqual([['a'], MAX_EARLY_RETURNS / 2]);
  });
});

describe('publishing', () => {
  test.each([
    [{ error: { name: 'AuthenticationError', message: 'Authentication error occurred.' } }, 'Authentication error'],
    [{ error: 'Master failed to assign jid' }, 'failed to assign jid'],
    [{ load: { jid: null, minions: [], target_error: 'Unclosed (' } }, 'Unclosed ('],
    [{}, 'without giving a reason'],
  ])('the reply %j is an error', async (reply, message) => {
    const client = new LocalClient(dict(), { request: async () => dict(reply) });
    await expect(client.publish(WORK)).rejects.toThrow(message);
  });

  test('nodegroups are spelled out, and an unknown one sends nothing', async () => {
    const { client, master } = fleet({ w1: {} });
    await client.publish({ ...WORK, tgt: 'N@web or db1', tgtType: 'compound' });
    await expect(client.publish({ ...WORK, tgt: 'wbe', tgtType: 'nodegroup' })).rejects.toThrow("Did you mean 'web'?");
    expect(master.published.map(({ tgt }) => tgt)).toEqual(['( w* ) or db1']);
  });

  test('a subset holds only minions that answer and have the function', async () => {
    const { client } = fleet({ a: {}, b: {}, c: { lacks: true }, d: { down: true } });
    const choosing = Promise.all([1, 9].map((count) => narrowToSubset(client, WORK, count)));
    const [[one, all]] = await Promise.all([choosing, vi.advanceTimersByTimeAsync(20_000)]);
    expect(one.tgt).toEqual([expect.stringMatching(/^[ab]$/)]);
    expect(all.tgt.sort()).toEqual(['a', 'b']);
  });
});

describe('batches', () => {
  test('a place is refilled as soon as it is free, however long the others take, under one jid', async () => {
    const { batch, master } = fleet({ a: { seconds: 40 }, b: { seconds: 1 }, c: { seconds: 2 } });
    expect(await batch({ size: '2' })).toEqual([
      '0 started a,b',
      '1 returned b',
      '1 started c',
      '3 returned c',
      '40 returned a',
    ]);
    expect(master.published.filter(({ fun }) => fun === 'job.work').map(({ jid }) => jid)).toEqual(['jid1', 'jid1']);
  });

  test('a percentage counts the minions that answer, and the pause comes only between jobs', async () => {
    const { batch } = fleet({ a: { seconds: 1 }, b: { seconds: 1 }, c: { down: true }, d: { down: true } });
    expect(await batch({ size: '50%', wait: 3 })).toEqual([
      '15 unreachable c',
      '15 unreachable d',
      '15 started a',
      '16 returned a',
      '19 started b',
      '20 returned b',
    ]);
  });

  test.each([
    [{ retcode: 2 }, ['0 started a', '0 returned a', '0 halted']],
    [{ seconds: 9, diesAt: 1 }, ['0 started a', '15 silent a', '15 halted']],
  ])('failhard stops after %j', async (a, expected) => {
    expect(await fleet({ a, b: {} }).batch({ size: '1', failhard: true })).toEqual(expected);
  });

  test('without failhard a failure stops nothing', async () => {
    expect(await fleet({ a: { retcode: 2 }, b: {} }).batch({ size: '1' })).toContain('0 returned b');
  });

  test('a bad size is refused before anything is sent', async () => {
    const { batch, master } = fleet({ a: {} });
    await expect(batch({ size: 'few' })).rejects.toThrow("not 'few'");
    expect(master.published).toEqual([]);
  });
});
