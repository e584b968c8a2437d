import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listDirIfExists } from '@brine/host';
import { type Args, defineState, failed, param, type StateContext, succeeded } from '@brine/plugin';
import { guarded, type Step } from '../../file/define.ts';
import { isAbsolute, isDirectory, isFile } from '../../file/paths.ts';
import { initialize, initParams } from '../change.ts';
import { Git, gitUnavailable } from '../git.ts';
import { account, output_encoding } from '../params.ts';
import { isCheckout } from '../queries.ts';
import { GIT_RESULT_ORDER, sentences } from './job.ts';

const params = {
  name: param.text(),
  force: param.flag(false),
  bare: param.flag(true),
  ...initParams,
  ...account,
  output_encoding,
};

export const present = defineState({
  name: 'git.present',
  doc: 'Ensures that a folder holds a repository, which is a bare one unless `bare` is false.',
  params,
  resultOrder: GIT_RESULT_ORDER,
  unavailable: gitUnavailable,
  plan: (context, args) => guarded(() => planPresent(context, args)),
});

function planPresent(context: StateContext, args: Args<typeof params>): Step {
  const { name, bare } = args;
  if (!isAbsolute(name)) return failed(`'${name}' is not an absolute path`);
  if (bare ? isFile(join(name, 'HEAD')) : isCheckout(name)) return succeeded('');
  if (!args.force && listDirIfExists(name).length > 0) {
    return failed(
      `Target '${name}' exists, is non-empty, and is not a git repository. Set the 'force' option to True to remove ` +
        "this directory's contents and proceed with initializing a repository",
    );
  }
  const forced = (args.force && isDirectory(name)) || undefined;
  const kind = `${bare ? 'bare ' : ''}repository`;
  return {
    comment: forced
      ? `Target directory ${name} exists. Since force=True, the contents of ${name} would be deleted, and a ${kind} would be initialized in its place.`
      : `New ${kind} would be created`,
    changes: { new: name, 'forced init': forced },
    apply() {
      if (forced) rmSync(resolve(name), { recursive: true });
      initialize(new Git(context, { cwd: name, user: args.user }), args);
      const done = [
        `Initialized ${kind} in ${name}`,
        ...(args.template ? [`Template directory set to ${args.template}`] : []),
        ...(args.separate_git_dir ? [`Gitdir set to ${args.separate_git_dir}`] : []),
      ];
      return succeeded(sentences(done), { 'forced init': forced, new: name });
    },
  };
}
