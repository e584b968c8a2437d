import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `check` gives something truthy, and gives that. */
export async function waitFor<T>(what: string, check: () => T | Promise<T>, seconds = 45): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const found = await check();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up after ${seconds} s of waiting for ${what}`);
    await delay(25);
  }
}
