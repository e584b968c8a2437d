import { CommandError, param } from '@brine/plugin';
import { type AnyRunner, defineRunner } from './context.ts';

/** Functions of Salt's, named in one string, that rest on something which Brine does not have. Each fails, and says why. */
export function lacking(module: string, names: string, reason: string): AnyRunner[] {
  return names.split(' ').map((name) =>
    defineRunner({
      name: `${module}.${name}`,
      doc: `Not supported: ${reason}.`,
      params: { args: param.rest(), kwargs: param.keywords() },
      run() {
        throw new CommandError(`${module}.${name} is not supported: ${reason}`);
      },
    }),
  );
}
