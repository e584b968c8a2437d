import type { Context } from '@brine/plugin';
import type { Value } from '@brine/values';
import type { ManagerOptions } from './params.ts';
import { providerOf } from './providers.ts';

/** `due` is unset until a state first asks: a refresh before that may have preceded a new sources file. */
const indexes = (): { due?: boolean } => ({});

export function refreshIndexes(context: Context, options: ManagerOptions): Value {
  const memory = context.scratch(indexes);
  memory.due &&= false;
  return providerOf(context).refresh(context, options);
}

/** After a change of repositories, the next state that installs something refreshes first. */
export function expireIndexes(context: Context): void {
  context.scratch(indexes).due = true;
}

/**
 * What a state calls before it relies on the indexes. It refreshes at most once: always if `refresh` is true, and if
 * that is unset, only for the first state of the run to get that far.
 */
export function refresherFor(context: Context, args: ManagerOptions & { refresh: boolean | null }): () => void {
  const memory = context.scratch(indexes);
  memory.due ??= true;
  let isWanted = args.refresh ?? memory.due;
  return () => {
    if (isWanted) refreshIndexes(context, args);
    isWanted = false;
  };
}
