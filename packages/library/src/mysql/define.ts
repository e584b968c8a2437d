import {
  type AnyFunction,
  type AnyState,
  type Args,
  defineFunction,
  defineState,
  type Param,
  type Params,
  param,
  StateFailure,
} from '@brine/plugin';
import { type Literal, truthy } from '@brine/values';
import { guarded, type Step } from '../file/define.ts';
import { type Connection, connectionParams, Mysql, MysqlError, needsClient } from './client.ts';

/** A flag for which the text `False` is false, as it is to Salt's MySQL functions. */
export const switchParam: Param<boolean> = {
  ...param.flag(false),
  convert: (value) => (typeof value === 'string' ? /^(true|0*[1-9]\d*)$/i.test(value) : truthy(value)),
};

interface Spec<P extends Params> {
  readonly name: string;
  readonly doc: string;
  /** Those of the connection follow them. */
  readonly params: P;
}

/** As in Salt, an error from the server is logged and gives `otherwise`, by default False. */
export function mysqlFunction<P extends Params>(
  spec: Spec<P> & { otherwise?: Literal; run(server: Mysql, args: Args<P>): Literal },
): AnyFunction {
  return defineFunction<Params, Literal>({
    name: spec.name,
    doc: spec.doc,
    params: { ...spec.params, ...connectionParams },
    unavailable: needsClient,
    run(context, args) {
      try {
        return spec.run(new Mysql(context, args as Connection), args as Args<P>);
      } catch (error) {
        if (!(error instanceof MysqlError)) throw error;
        context.log.error(error.message);
        return spec.otherwise ?? false;
      }
    },
  });
}

export function mysqlState<P extends Params>(spec: Spec<P> & { plan(server: Mysql, args: Args<P>): Step }): AnyState {
  return defineState<Params>({
    ...spec,
    params: { ...spec.params, ...connectionParams },
    unavailable: needsClient,
    plan: (context, args) => guarded(() => spec.plan(new Mysql(context, args as Connection), args as Args<P>)),
  });
}

/** Fails the state if the server refuses, with its reason in brackets. */
export function orFail<T>(comment: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof MysqlError ? new StateFailure(`${comment} (${error.message})`) : error;
  }
}
