import {
  type AnyFunction,
  type AnyState,
  type Args,
  defineFunction,
  defineState,
  failed,
  type Params,
  type Plan,
  reporting,
  type StateContext,
  succeeded,
} from '@brine/plugin';
import { Dict, type Literal, toValue } from '@brine/values';
import type { Complaints } from '../accounts/tools.ts';
import { guarded, type Step } from '../file/define.ts';
import { type Connection, needsPsql, Psql, unset } from './psql.ts';

/** Declares a function of the `postgres` module whose parameters include those of a connection. */
export function psqlFunction<P extends Params>(spec: {
  name: string;
  aliases?: string[];
  doc: string;
  params: P;
  connection?(args: Args<P>): Connection;
  run(psql: Psql, args: Args<P>): Literal;
}): AnyFunction {
  return defineFunction({
    ...spec,
    unavailable: needsPsql,
    run: (context, args) => spec.run(new Psql(context, spec.connection?.(args) ?? (args as Connection)), args),
  });
}

// States name a connection's parts differently, and differ among themselves in the order.
export const loginParams = { db_user: unset, db_password: unset, db_host: unset, db_port: unset };
const where = { user: unset, maintenance_db: unset };
export const stateParams = { ...where, db_password: unset, db_host: unset, db_port: unset, db_user: unset };
export const userFirstStateParams = { ...where, ...loginParams };

export function connectionOf(args: Partial<Args<typeof stateParams>> & { dbname?: string }): Connection {
  const { user: runas, db_user: user, db_password: password, db_host: host, db_port: port } = args;
  return { runas, user, password, host, port, maintenance_db: args.dbname ?? args.maintenance_db };
}

export function psqlState<P extends Params>(spec: {
  name: string;
  doc: string;
  params: P;
  plan(psql: Psql, args: Args<P>, context: StateContext): Step;
}): AnyState {
  return defineState({
    ...spec,
    unavailable: needsPsql,
    plan: (context, args) => guarded(() => spec.plan(new Psql(context, connectionOf(args)), args, context)),
  });
}

/** One change to a server, and what to say of it. */
export interface Action {
  readonly planned: string;
  readonly done: string;
  readonly failure: string;
  /** The one key of `changes`, and its value. */
  readonly change: readonly [string, Literal];
  run(): boolean;
}

export function planAction(server: Complaints, { planned, done, failure, change, run }: Action): Plan {
  const changes = new Dict([[change[0], toValue(change[1])]]);
  return {
    comment: planned,
    foresee: reporting(changes),
    apply: () => (run() ? succeeded(done, changes) : failed(server.explain(failure))),
  };
}

/** A server that cannot be asked is not taken for one that lacks the object. */
export function planRemoval(server: Psql, kind: string, name: string, exists: boolean, run: () => boolean): Step {
  const subject = `${kind} ${name}`;
  if (!exists && !server.isInDoubt) return succeeded(`${subject} is not present, so it cannot be removed`);
  return planAction(server, {
    planned: `${subject} is set to be removed`,
    done: `${subject} has been removed`,
    failure: `${subject} failed to be removed`,
    change: [name, 'Absent'],
    run: () => exists && run(),
  });
}
