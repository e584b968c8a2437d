import type { Trigger } from '@brine/plugin';
import { type Dict, dict, str, type Value } from '@brine/values';
import { parseReference, type Reference, type StepFinder } from '../compile/references.ts';
import type { Step } from '../compile/step.ts';
import { appendTo, field } from '../high.ts';
import { REFERENCE_LISTS } from '../keywords.ts';

export interface Listening {
  /** The steps whose reaction is due, in the order that their `listen` and `listen_in` were met. */
  readonly due: Map<Step, Trigger['changed'][number][]>;
  /** A failed result, by tag, for each reference that names nothing. */
  readonly errors: Map<string, Dict>;
}

/** Works out who reacts at the end of a run. */
export function findListeners(steps: readonly Step[], finder: StepFinder, changed: (step: Step) => boolean): Listening {
  const listening: Listening = { due: new Map(), errors: new Map() };
  const resolve = (item: Value, asker: Step): readonly Step[] => {
    const reference = parseReference(item);
    const found = reference.target === null ? [] : finder.find(reference.kind, str(reference.target), asker);
    // Salt passes over a bare name that matches nothing.
    if (!found && typeof item !== 'string') listening.errors.set(...unknownReference(reference));
    return found ?? [];
  };
  const turns = new Map(steps.map(({ tag }, turn) => [tag, turn]));
  const notify = (listeners: readonly Step[], sources: readonly Step[]): void => {
    const inTurn = listeners.toSorted((a, b) => (turns.get(a.tag) ?? 0) - (turns.get(b.tag) ?? 0));
    for (const { low: chunk } of sources.filter(changed)) {
      for (const listener of inTurn) appendTo(listening.due, listener, { requisite: 'listen', chunk });
    }
  };
  // All the `names` of an ID listen, and are listened to, as one.
  const declared = new Map<readonly Step[], Set<Value>>();
  for (const step of steps.filter(({ low }) => low.has('listen') || low.has('listen_in'))) {
    const own = finder.exactly(field(step.low, 'state'), field(step.low, '__id__')) ?? [step];
    const seen = declared.get(own) ?? new Set();
    declared.set(own, seen);
    const unseen = (key: string): readonly Value[] => {
      const items = step.low.get(key) ?? null;
      if (seen.has(items)) return [];
      seen.add(items);
      return Array.isArray(items) ? items : [items];
    };
    for (const item of unseen('listen')) notify(own, resolve(item, step));
    for (const item of unseen('listen_in')) if (own.some(changed)) notify(resolve(item, step), own);
  }
  return listening;
}

function unknownReference({ kind, target }: Reference): [string, Dict] {
  const name = str(target);
  return [
    `Listen_Error_|-listen_${name}_|-listen_${kind}_|-Listen_Error`,
    dict({
      comment: `Referenced state ${kind}: ${name} does not exist`,
      name: `listen_${kind}:${name}`,
      result: false,
      changes: {},
    }),
  ];
}

/** The chunk of a listener's reaction: it has its own ID, and no requisites. */
export function listenerChunk(low: Dict): Dict {
  const chunk = low.copy().set('__id__', `listener_${field(low, '__id__')}`);
  for (const key of REFERENCE_LISTS) chunk.delete(key as string);
  return chunk;
}
