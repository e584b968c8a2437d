import type { Trigger } from '@brine/plugin';
import { type Dict, dict, listAt, str, type Value } from '@brine/values';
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
  const notify = (listeners: readonly Step[], sources: readonly Step[]): void => {
    for (const { low: chunk } of sources.filter(changed)) {
      for (const listener of listeners) appendTo(listening.due, listener, { requisite: 'listen', chunk });
    }
  };
  for (const step of steps) {
    for (const item of listAt(step.low, 'listen') ?? []) notify([step], resolve(item, step));
    if (!step.low.has('listen_in') || !changed(step)) continue;
    for (const item of listAt(step.low, 'listen_in') ?? [step.low.get('listen_in') ?? null]) {
      notify(resolve(item, step), [step]);
    }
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
