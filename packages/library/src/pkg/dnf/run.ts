import { type RunResult, which } from '@brine/host';
import type { Context } from '@brine/plugin';
import { runTool } from '../../service/tools.ts';
import { managerEnvironment } from '../environment.ts';
import type { ManagerOptions } from '../params.ts';

export function dnfProgram(): string | undefined {
  return ['dnf5', 'dnf', 'yum'].find((name) => which(name));
}

function repositoryFlags(options: ManagerOptions): string[] {
  const only = options.fromrepo || options.repo;
  const lists = {
    disablerepo: only ? ['*'] : options.disablerepo,
    enablerepo: only ? [only] : options.enablerepo,
    disableexcludes: options.disableexcludes ? [options.disableexcludes] : [],
    exclude: options.exclude,
    setopt: options.setopt,
  };
  return Object.entries(lists).flatMap(([flag, values = []]) => values.map((value) => `--${flag}=${value}`));
}

/** Runs dnf or yum. They wait for each other's lock by themselves. */
export function runDnf(context: Context, words: string[], options: ManagerOptions = {}, scoped = false): RunResult {
  return runTool(context, [dnfProgram() ?? 'dnf', '-y', ...repositoryFlags(options), ...words], {
    env: managerEnvironment(context, 'yumpkg', options),
    timeoutSeconds: options.timeout || undefined,
    scoped,
  });
}
