// How a command, which listens to no master, finds those that are there.
import { errorMessage, type Logger } from '@brine/host';
import { UnreachableError } from '@brine/transport';
import type { Masters } from './masters.ts';

/** The next master is asked too once the last has been silent for this long. */
const HEAD_START_MS = 1000;

/** Settles on the first master that lets the minion in. */
export function signInToFirst(masters: Masters): Promise<void> {
  const untried = [...masters.links];
  const faults: Error[] = [];
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve, reject) => {
    const tryNext = (): void => {
      clearTimeout(timer);
      const link = untried.shift();
      if (!link || masters.pinned) return;
      if (untried.length > 0) timer = setTimeout(tryNext, HEAD_START_MS);
      link.signIn().then(
        () => {
          clearTimeout(timer);
          masters.pinned ??= link;
          masters.markUp(link);
          resolve();
        },
        (error: Error) => {
          if (faults.push(error) < masters.links.length) return tryNext();
          // What a master said helps more than the silence of another.
          reject(faults.find((fault) => !(fault instanceof UnreachableError)) ?? faults[0]);
        },
      );
    };
    tryNext();
  });
}

const visits = new WeakMap<Masters, Promise<unknown>>();

/** Tries each of the others, once in the command's life. */
export async function signInToAll(masters: Masters, log: Logger): Promise<void> {
  if (!masters.areSeveral) return;
  const visit = () =>
    masters.links
      .filter((link) => !link.isUp)
      .map((link) =>
        link.signIn().then(
          () => masters.markUp(link),
          (error) => log.warning(errorMessage(error)),
        ),
      );
  visits.set(masters, visits.get(masters) ?? Promise.all(visit()));
  await visits.get(masters);
}
