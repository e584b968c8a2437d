import { Counters, Logger } from '@brine/host';
import { Acl } from '@brine/match';
import { dict, MatchTimeout } from '@brine/values';
import { afterEach, expect, it, vi } from 'vitest';
import { isBlacklisted } from '../src/access/policy.ts';
import { Shares } from '../src/fairness/shares.ts';

afterEach(() => void vi.useRealTimers());

it("rests a minion that has had too much of the master's time, in order, and within a bound", async () => {
  vi.useFakeTimers();
  const counters = new Counters();
  const shares = new Shares({ opts: dict({}), log: new Logger(() => {}), counters });
  const served: string[] = [];
  const ask = (id: string, label = id) => shares.enter(id, 1, async () => void served.push(label));
  shares.charge('greedy', 2000);
  const labels = Array.from({ length: 1000 }, (_, index) => `${index}`);
  const waiting = labels.map((label) => ask('greedy', label));
  await expect(ask('greedy')).rejects.toThrow('greedy has too many requests waiting');
  await ask('modest');
  await vi.advanceTimersByTimeAsync(4900);
  expect([served, counters.get('requests_over_share')]).toEqual([['modest'], 1]);
  await vi.advanceTimersByTimeAsync(1000);
  await Promise.all(waiting);
  expect(served).toEqual(['modest', ...labels]);
});

const [RUNAWAY, BAIT] = ['(a+)+$', `${'a'.repeat(60)}-`];

it('grants nothing by a rule whose pattern would never end', () => {
  const allows = (name: string) => new Acl([RUNAWAY]).allowsJob([{ name, args: [], kwargs: dict({}) }], () => true);
  expect(() => allows(BAIT)).toThrow(MatchTimeout);
  expect(allows('aa')).toBe(true);
});

it('does not take such a pattern in the blacklist for one that fails to match', () => {
  const isListed = (fun: string) =>
    isBlacklisted(dict({ publisher_acl_blacklist: { modules: [RUNAWAY] } }), dict({ fun }));
  expect(() => isListed(BAIT)).toThrow(MatchTimeout);
  expect([isListed('aa'), isListed('b')]).toEqual([true, false]);
});
