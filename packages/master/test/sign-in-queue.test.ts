import { Counters } from '@brine/host';
import { afterEach, expect, it, vi } from 'vitest';
import { SignInQueue } from '../src/auth/sign-in-queue.ts';

afterEach(() => void vi.useRealTimers());

/** A queue whose only turn is taken until `release`. */
function blocked() {
  const counters = new Counters();
  const queue = new SignInQueue('sign_ins', 1, counters);
  let release = () => {};
  void queue.run(1, () => new Promise<void>((resolve) => (release = resolve)));
  const served: number[] = [];
  const ask = (label: number, bytes = 1000) => queue.run(bytes, async () => served.push(label) > 0).catch(() => false);
  return { counters, release, served, ask };
}

it('serves the newest first, and refuses the oldest when it is full', async () => {
  const { counters, release, served, ask } = blocked();
  const answers = Array.from({ length: 514 }, (_, label) => ask(label, 64 * 1024));
  expect(await ask(-1, 64 * 1024 + 1)).toBe(false);
  expect(await counters.queues()).toMatchObject([{ name: 'sign_ins', waiting: 512, busy: 1 }]);
  release();
  expect((await Promise.all(answers)).slice(0, 3)).toEqual([false, false, true]);
  expect([served.length, served[0], served.at(-1), counters.get('sign_ins_deferred')]).toEqual([512, 513, 2, 3]);
});

it('spends nothing on a sign-in whose minion has given up', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const { release, ask } = blocked();
  const stale = ask(1);
  vi.advanceTimersByTime(31_000);
  const fresh = ask(2);
  release();
  expect(await Promise.all([stale, fresh])).toEqual([false, true]);
});
