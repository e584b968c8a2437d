import { type Args, type Declaration, defineFunction, type Params } from '@brine/plugin';
import type { Literal } from '@brine/values';
import { Git, type GitSettings, gitUnavailable } from './git.ts';

interface GitFunctionSpec<P extends Params> extends Declaration<P> {
  /** What git needs beyond the arguments that share a name with a setting. */
  settings?(args: Args<P>): GitSettings;
  run(git: Git, args: Args<P>): Literal;
}

/** Declares a function whose `cwd`, `user`, `identity`, `saltenv` and `git_opts` say how git runs. */
export function defineGitFunction<P extends Params>({ settings, ...spec }: GitFunctionSpec<P>) {
  return defineFunction({
    ...spec,
    unavailable: gitUnavailable,
    run: (context, args) => spec.run(new Git(context, { ...args, ...settings?.(args) }), args),
  });
}
