import { CommandError, extensionFiles, Registry } from '@brine/plugin';
import { type AnyRunner, type RunnerContext, runners } from '@brine/runner';
import { truthy } from '@brine/values';
import { runnerLink } from './services.ts';

let builtIns: Registry<AnyRunner> | undefined;

/** A runner of the user's, or a built-in one, or one of the long tail. */
export function findRunner(context: RunnerContext, name: string): AnyRunner | undefined {
  builtIns ??= new Registry(runners);
  const builtIn = builtIns.get(name);
  const mayBeInstalled = !builtIn && truthy(context.opts.get('python_long_tail'));
  if (!mayBeInstalled && extensionFiles(context.opts, 'runners').length === 0) return builtIn;
  const minion = context.masterMinion();
  minion.scratch(runnerLink).runner = context;
  const found = minion.extensions.find('runners', name, builtIn !== undefined);
  if (!found) return builtIn;
  const reason = found.unavailable?.(minion);
  if (reason !== undefined) throw new CommandError(`'${name}' is not available: ${reason}`);
  if (found.origin?.language === 'JavaScript') return found as unknown as AnyRunner;
  return { ...found, unavailable: undefined, invoke: (_context, args, kwargs) => found.invoke(minion, args, kwargs) };
}
