import type { Dict, Value } from '@brine/values';
import { type Bound, binder, Callable, type Parameter } from '../python/callable.ts';
import type { CallContext } from '../types.ts';

export type Method<Self> = (self: Self, args: readonly Value[], kwargs: Dict, context: CallContext) => Value;
export type MethodEntry<Self> = readonly [name: string, method: Method<Self>];

/** Gives the function that declares methods of one type, with arguments bound as for `define`. */
export function methodsOf<Self>() {
  return <const P extends readonly Parameter[]>(
    name: string,
    parameters: P,
    body: (self: Self, ...values: Bound<P>) => Value,
  ): MethodEntry<Self> => {
    const bind = binder(name, parameters);
    return [name, (self, args, kwargs) => body(self, ...bind(args, kwargs))];
  };
}

export function bindMethod<Self>(
  methods: ReadonlyMap<string, Method<Self>>,
  self: Self,
  name: string,
): Callable | undefined {
  const method = methods.get(name);
  return method && new Callable(name, (args, kwargs, context) => method(self, args, kwargs, context));
}
