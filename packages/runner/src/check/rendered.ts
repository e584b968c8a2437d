import type { Rendered } from '@brine/plugin';
import { Dict, type Value } from '@brine/values';
import { digest, fingerprint, OPAQUE_PLACEHOLDER } from './unknown.ts';

/** Below an SLS come a state's body, its list of arguments, and one argument. */
const ARGUMENT_DEPTH = 3;

/**
 * A copy of a shared SLS for the compiler, which changes what it is given. It only ever replaces the variables of a
 * template, so those stay shared.
 */
export function copyOf({ data, locate }: Rendered): Rendered {
  const copies = new Map<Value, Value>();
  const copy = (value: Value, depth: number): Value => {
    if (!(value instanceof Dict || Array.isArray(value))) return value;
    let made = copies.get(value);
    if (made) return made;
    if (Array.isArray(value)) made = value.map((item) => copy(item, depth + 1));
    else {
      made = value.copy();
      for (const [key, item] of value) {
        const isVariables = depth >= ARGUMENT_DEPTH && (key === 'context' || key === 'defaults');
        if (typeof item === 'object' && !isVariables) made.set(key, copy(item, depth + 1));
      }
    }
    copies.set(value, made);
    return made;
  };
  let originals: Map<unknown, Value> | undefined;
  return {
    data: copy(data, 0),
    locate(container, key) {
      originals ??= new Map([...copies].map(([original, made]) => [made, original]));
      const original = originals.get(container);
      return original ? locate(original as Dict, key) : undefined;
    },
  };
}

const prints = new WeakMap<object, string>();

/** As `fingerprint`, but short for what minions share. It keeps a placeholder if there is any. */
export function printOfVariables(variables: Dict): string {
  let text = '';
  for (const [name, value] of variables) {
    const isContainer = value instanceof Dict || Array.isArray(value);
    let print = isContainer ? prints.get(value) : fingerprint(value);
    if (print === undefined) {
      const whole = fingerprint(value);
      print = `#${digest(whole)}${OPAQUE_PLACEHOLDER.exec(whole) ?? ''}`;
      prints.set(value as object, print);
    }
    text += `${fingerprint(name)}:${print},`;
  }
  return text;
}
