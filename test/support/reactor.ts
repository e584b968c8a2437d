import { fireEvents } from '@brine/events';
import { dict, type Fields, traverse } from '@brine/values';
import type { Fleet } from './fleet.ts';
import { waitFor } from './wait.ts';

/** A reactor file that starts a runner, which returns the event's `number`. */
export const NUMBERED_REACTION = "note:\n  runner.test.arg:\n    - args:\n      - number: {{ data['number'] }}\n";

/** The same with a runner that needs a worker, unlike `test.arg`, which the daemon answers itself. */
export const NUMBERED_WORKER_REACTION = NUMBERED_REACTION.replace('test.arg', 'test.metasyntactic').replace(
  '- number',
  '- locality',
);

/** Puts an event on the master's bus. */
export function fire(fleet: Fleet, tag: string, data: Fields = {}) {
  return fireEvents(fleet.masterOptions(), [{ tag, data: dict(data) }]);
}

/** The numbers that `NUMBERED_REACTION` has returned, from position `since` on. */
export function numbersAnswered(fleet: Fleet, since = 0) {
  return fleet.events.slice(since).flatMap(({ tag, data }) => {
    const succeeded = /^salt\/run\/\d+\/ret$/.test(tag) && data.get('success') === true;
    const number = succeeded && (traverse(data, 'return:kwargs:number') ?? traverse(data, 'fun_args:0:locality'));
    return typeof number === 'number' ? [number] : [];
  });
}

/** Salt's reactor starts listening some time after its master. Fires negative numbers until the latest is answered. */
export async function awaitReactor(fleet: Fleet, tag: string) {
  let number = -1;
  const answered = async () => {
    await fire(fleet, tag, { number: --number });
    return waitFor('an answer', () => numbersAnswered(fleet).includes(number), 3).catch(() => false);
  };
  await waitFor('the reactor', answered, 120);
}

/** Fires numbered events at once, and gives the numbers that were answered, sorted. */
export async function burst(fleet: Fleet, tag: string, count: number, seconds?: number) {
  const events = Array.from({ length: count }, (_, number) => ({ tag, data: dict({ number }) }));
  const answered: number[] = [];
  let read = fleet.events.length;
  await fireEvents(fleet.masterOptions(), events);
  const allAnswered = () => {
    answered.push(...numbersAnswered(fleet, read).filter((number) => number >= 0));
    read = fleet.events.length;
    return answered.length >= count;
  };
  await waitFor(`${count} reactions`, allAnswered, seconds);
  return answered.sort((a, b) => a - b);
}
