import { existsSync } from 'node:fs';
import { CommandError, type Context, InvocationError, type Outcome } from '@brine/plugin';
import { Dict, deepCopy, dict, listAt, repr, str, textsAt, traverse, truthy, type Value } from '@brine/values';
import { field, functionOf } from '../high.ts';
import { option } from '../options.ts';
import { fillSlots } from './slots.ts';

/** A state's arguments that its `onlyif` and `unless` commands run with. */
export const COMMAND_OPTIONS = ['cwd', 'root', 'runas', 'env', 'prepend_path', 'timeout', 'success_retcodes', 'shell'];

interface Finding {
  readonly skips: boolean;
  readonly comment: string;
}

/** Evaluates `onlyif`, `unless` and `creates`, all of them. Gives the comment if any one skips the state. */
export function reasonToSkip(context: Context, low: Dict): string | undefined {
  if (!low.has('onlyif') && !low.has('unless') && !low.has('creates')) return undefined;
  const findings = [
    low.has('onlyif') ? checkAll(context, low, 'onlyif') : [],
    low.has('unless') ? checkAll(context, low, 'unless') : [],
    low.has('creates') ? checkCreates(low.get('creates') ?? null) : [],
  ].flat();
  return findings.some(({ skips }) => skips) ? findings.map(({ comment }) => comment).join('\n') : undefined;
}

/** Both conditions hold when all their entries do, and stop at the first that does not. */
function checkAll(context: Context, low: Dict, condition: 'onlyif' | 'unless'): Finding {
  const entries = listAt(low, condition) ?? [low.get(condition) ?? null];
  const finding = (holds: boolean): Finding => ({
    skips: holds === (condition === 'unless'),
    comment: `${condition} condition is ${holds}`,
  });
  let found = finding(condition === 'onlyif');
  for (const entry of entries) {
    if (typeof entry !== 'string' && !(entry instanceof Dict && entry.has('fun'))) {
      found = { skips: false, comment: describeUnusable(condition, entry) };
      context.warn(`An entry of ${condition} is neither a command nor a dictionary with 'fun', so the state runs.`);
      if (condition === 'onlyif' || entry instanceof Dict) break;
      continue;
    }
    // A command that cannot be started skips the state, under either condition.
    const holds = entry instanceof Dict ? functionHolds(context, entry) : commandHolds(context, low, entry);
    found = finding(holds ?? condition === 'unless');
    if (found.skips === (condition === 'onlyif')) break;
  }
  return found;
}

function describeUnusable(condition: string, entry: Value): string {
  if (entry instanceof Dict) return `no \`fun\` argument in ${condition}: ${repr(entry)}`;
  return `${condition === 'onlyif' ? 'onlyif execution failed' : 'unless condition is false'}, bad type passed`;
}

function commandHolds(context: Context, low: Dict, command: string): boolean | undefined {
  const excluded = textsAt(low, 'cmd_opts_exclude');
  const given = COMMAND_OPTIONS.filter((key) => !excluded.includes(key) && (low.get(key) ?? null) !== null);
  try {
    return succeeds(context, command, deepCopy(new Dict(given.map((key) => [key, low.get(key) ?? null]))));
  } catch (error) {
    if (error instanceof CommandError) return undefined;
    throw error;
  }
}

function succeeds(context: Context, command: Value, options: Dict): boolean {
  const kwargs = dict({ ignore_retcode: true, python_shell: true, shell: context.grains.get('shell') });
  return context.call('cmd.retcode', [command], kwargs.update(options)) === 0;
}

/** A function holds when it sets no return code and gives something true, or has something true at `get_return`. */
function functionHolds(context: Context, entry: Dict): boolean {
  const kwargs = deepCopy(entry);
  const [name, path] = [kwargs.pop('fun') ?? null, kwargs.pop('get_return') ?? null];
  fillSlots(context, kwargs);
  const args = listAt(kwargs, 'args') ?? [];
  if (kwargs.has('args') && !listAt(kwargs, 'args')) throw new InvocationError("A condition's 'args' must be a list");
  kwargs.delete('args');
  context.job.retcode = 0;
  const returned = context.call(str(name), args, kwargs);
  return context.job.retcode === 0 && truthy(truthy(path) ? traverse(returned, path) : returned);
}

function checkCreates(paths: Value): Finding {
  if (typeof paths === 'string' && existsSync(paths)) return { skips: true, comment: `${paths} exists` };
  const skips = Array.isArray(paths) && paths.every((path) => existsSync(str(path)));
  return { skips, comment: skips ? 'All files in creates exist' : 'Creates files not found' };
}

/** Lets the commands of `check_cmd` decide a state's result. Undefined if there are none. */
export function checkedResult(context: Context, low: Dict): Pick<Outcome, 'result' | 'comment'> | undefined {
  const written = low.get('check_cmd');
  if (written === undefined || !truthy(written)) return undefined;
  const result = (Array.isArray(written) ? written : [written]).every((command) => {
    if (!(command instanceof Dict)) return succeeds(context, command, new Dict());
    // The state has run, so an exception here would lose its changes.
    context.warn("An entry of check_cmd is a dictionary. Quote a command that holds ': '.");
    return false;
  });
  return { result, comment: `check_cmd determined the state ${result ? 'succeeded' : 'failed'}` };
}

/** Whether this minion matches one of the `global_state_conditions` that cover the state, if any do. */
export function meetsGlobalConditions(context: Context, low: Dict): boolean {
  const conditions = option(context, 'global_state_conditions');
  if (!(conditions instanceof Dict)) return true;
  const targets = ['*', field(low, 'state'), functionOf(low)].flatMap((scope) => textsAt(conditions, scope));
  return targets.length === 0 || targets.some((target) => truthy(context.call('match.compound', [target])));
}
