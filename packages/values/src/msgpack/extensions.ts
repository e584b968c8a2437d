/** Salt's extension types. */
export const EXT_DATETIME = 78;
export const EXT_CONSTANT = 79;

/** Brine's own, used only between its processes and in its store. */
export const EXT_TUPLE = 1;
export const EXT_BIG_INTEGER = 2;
export const EXT_SET = 3;

/**
 * - `wire`: as Salt's network channels, where bytes travel as *str*.
 * - `event`: as Salt's event bus, where bytes travel as *bin*.
 * - `exact`: as `event`, and tuples, sets and integers of any size survive.
 */
export type Dialect = 'wire' | 'event' | 'exact';

export const MAX_DEPTH = 256;

export class MsgpackError extends Error {}
