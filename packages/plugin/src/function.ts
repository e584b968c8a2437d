import { type Dict, type Literal, toValue, type Value } from '@brine/values';
import { bindArguments, type Signature } from './binder.ts';
import type { Context } from './context.ts';
import type { Args, Params } from './params.ts';

/** What functions, states and runners all declare. */
export interface Declaration<P extends Params = Params> extends Signature<P> {
  /** For `sys.doc` and the reference pages. */
  readonly doc: string;
  /** Other full names, such as `file.move` for `file.rename`. */
  readonly aliases?: readonly string[];
  /** The file of an extension. Undefined for what is built in. */
  readonly origin?: { readonly path: string; readonly language: 'Python' | 'JavaScript' };
}

interface FunctionTraits<C> {
  /** The outputter that commands use for the result, when it is not `nested`. */
  readonly outputter?: string;
  /** It neither blocks nor runs users' code, so a daemon may answer it without a worker. */
  readonly instant?: boolean;
  /** Why it cannot work on this host; undefined when it can. */
  unavailable?(context: C): string | undefined;
}

export interface FunctionSpec<P extends Params, R, C> extends Declaration<P>, FunctionTraits<C> {
  run(context: C, args: Args<P>): R;
}

/** A function as a registry holds it: callable with Python's arguments. */
export interface AnyFunction<C = Context> extends Declaration, FunctionTraits<C> {
  invoke(context: C, args: readonly Value[], kwargs?: Dict): Value;
}

export interface DefinedFunction<P extends Params, R, C = Context> extends AnyFunction<C> {
  readonly params: P;
  /** A call from other library code: keyword arguments checked by the compiler, and a typed result. */
  call(context: C, kwargs?: { readonly [K in keyof P]?: Literal }): R;
}

/** Declares an execution function. */
export function defineFunction<P extends Params, R extends Literal>(
  spec: FunctionSpec<P, R, Context>,
): DefinedFunction<P, R> {
  return defineCallable(spec);
}

/** Declares a function for any kind of context. */
export function defineCallable<P extends Params, R extends Literal, C extends Pick<Context, 'warn'>>(
  spec: FunctionSpec<P, R, C>,
): DefinedFunction<P, R, C> {
  const run = (context: C, args: readonly Value[], kwargs?: Dict): R =>
    spec.run(
      context,
      bindArguments(spec, args, kwargs, (message) => context.warn(message)),
    );
  return {
    ...spec,
    invoke: (context, args, kwargs) => toValue(run(context, args, kwargs)),
    call: (context, kwargs = {}) => run(context, [], toValue(kwargs) as Dict),
  };
}
