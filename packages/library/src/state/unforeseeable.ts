import type { Foresight } from '@brine/plugin';

const ROUTINE = true;

/**
 * The states whose work cannot be known until it is done, and why. It holds wherever such a state has work to do and
 * does not foresee its changes itself. Routine states have work on every run.
 */
export const UNFORESEEABLE: readonly (readonly [states: RegExp, why: string, isRoutine?: boolean])[] = [
  [/^cmd\./, 'What a command does is known only by running it.', ROUTINE],
  [/^(?:module|loop|salt|saltutil|event)\./, 'What a function does is known only by calling it.', ROUTINE],
  [/^http\./, "The server's answer is known only by asking it.", ROUTINE],
  [/^debconf\.set_file$/, 'It loads the answers on every run, without comparing them.', ROUTINE],
  [/^test\.configurable_test_state$/, 'Its result is left to chance.'],
  [/^pkg\.(?:un)?held$/, 'The package manager may refuse, and its changes are what it reports.'],
  [/^(?:pkg|pip|npm|virtualenv)\./, 'The package manager settles versions and dependencies when it runs.'],
  [/^pkgrepo\./, 'The package manager checks the repository and its key when it runs.'],
  [/^git\.(?:latest|detached|cloned|present)$/, 'It depends on the repository as git finds it when it runs.'],
  [/^(?:user|group)\./, "The host's account tools supply ids, defaults and dates when they run."],
  [/^archive\.extracted$/, 'Given options, the unpacking program decides what it extracts.'],
  [/^file\.cached$/, 'The content is known only by fetching it.'],
  [/^file\.patch$/, 'Its changes are what the patch program prints.'],
  [/^kmod\./, 'The kernel decides which other modules come or go with it.'],
  [/^mount\.(?:mounted|swap)$/, 'The kernel decides whether, and with which options, it takes the device.'],
  [/^alternatives\./, 'update-alternatives decides which choice wins when it runs.'],
  [/^ssh_known_hosts\.present$/, 'Keys are fetched from the host, and names hashed with a random salt.'],
  [/^mysql_database\.present$/, 'The server derives the collation from the character set, and the reverse.'],
];

export function unforeseeable(state: string): Foresight | undefined {
  const [, unknown, isRoutine] = UNFORESEEABLE.find(([states]) => states.test(state)) ?? [];
  return unknown === undefined ? undefined : { unknown, isRoutine };
}
