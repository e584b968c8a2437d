import type { Context } from '@brine/plugin';
import { traverse } from '@brine/values';
import { toVariables } from '../cmd/params.ts';
import type { ManagerOptions } from './params.ts';

/** A package manager's variables: from `system-environment` in the options and in pillar, then from `env`. */
export function managerEnvironment(context: Context, module: string, options: ManagerOptions): Record<string, string> {
  const configured = [context.opts, context.pillar].flatMap((source) =>
    ['pkg', module].flatMap((name) => [
      ...(toVariables(traverse(source, `system-environment:modules:${name}:_`) ?? '') ?? []),
    ]),
  );
  return Object.fromEntries([...configured, ...(options.env ?? [])]);
}
