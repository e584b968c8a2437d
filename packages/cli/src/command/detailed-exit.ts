import { Dict, listAt, truthy, type Value } from '@brine/values';
import type { Flag } from './flags.ts';
import { UsageError } from './parse.ts';

export const DETAILED_EXIT_FLAG: Flag = {
  names: '--detailed-exitcode',
  key: 'detailed_exitcode',
  help: 'For state.plan and state runs: exit 0 for no changes, 2 for changes and 1 for any error.',
};

const STATE_RUNS = /^state\.(?:plan|apply|apply_plan|test|highstate|sls|sls_id|single|top|high|template|template_str)$/;

/** Whether a function runs or plans states, and gives their results. */
export function runsStates(fun: unknown): boolean {
  return typeof fun === 'string' && STATE_RUNS.test(fun);
}

/** Adds up the returns of a job for `--detailed-exitcode`. */
export class DetailedExit {
  private hasChanges = false;
  private hasErrors = false;

  /** Undefined without the flag. With it, every failure counts, as under `--strict`. */
  static ifAsked(options: Dict, fun: unknown): DetailedExit | undefined {
    if (!truthy(options.get('detailed_exitcode'))) return undefined;
    if (!runsStates(fun))
      throw new UsageError('--detailed-exitcode needs state.plan, or one function that runs states');
    const blind = ['async', 'preview_target', 'retcode_passthrough'].find((key) => truthy(options.get(key)));
    if (blind) throw new UsageError(`--detailed-exitcode cannot be used with --${blind.replace('_', '-')}`);
    options.set('strict_exit', true);
    return new DetailedExit();
  }

  add(value: Value): void {
    const planned = value instanceof Dict ? listAt(value, 'states') : undefined;
    const results = value instanceof Dict && !planned ? value.values() : [];
    if (!(value instanceof Dict) || !results.every((result) => result instanceof Dict)) this.hasErrors = true;
    else if (planned?.length || results.some(isChange)) this.hasChanges = true;
  }

  /** `usual` is what the command would exit with under `--strict`. */
  code(usual: number): number {
    if (usual !== 0 || this.hasErrors) return 1;
    return this.hasChanges ? 2 : 0;
  }
}

function isChange(result: Dict): boolean {
  return result.get('result') === null || truthy(result.get('changes'));
}
