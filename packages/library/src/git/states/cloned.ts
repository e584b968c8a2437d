import { listDirIfExists } from '@brine/host';
import { defineState, failed, param, succeeded } from '@brine/plugin';
import type { Step } from '../../file/define.ts';
import { isAbsolute } from '../../file/paths.ts';
import { gitUnavailable } from '../git.ts';
import { account, https, identity, output_encoding, refParam } from '../params.ts';
import { commitOf } from '../queries.ts';
import { type CheckoutJob, explained, GIT_RESULT_ORDER, planCheckout } from './job.ts';

export const cloned = defineState({
  name: 'git.cloned',
  doc: 'Ensures that a repository has been cloned, and is on `branch` if one is given. It never fetches.',
  params: {
    name: param.text(),
    target: param.text(),
    branch: refParam(null),
    ...account,
    identity,
    ...https,
    output_encoding,
  },
  resultOrder: GIT_RESULT_ORDER,
  unavailable: gitUnavailable,
  plan: (context, args) => planCheckout(context, args, (job) => planCloned(job, args.branch)),
});

function planCloned(job: CheckoutJob, branch: string | null): Step {
  const { git, label, target } = job;
  if (!isAbsolute(target)) return failed("'target' path must be absolute");
  if (branch === '') return failed("Invalid 'branch' argument");
  if (listDirIfExists(target).length === 0) {
    const where = `${target}${branch ? ` with branch '${branch}'` : ''}`;
    const changes = { new: `${label} => ${target}` };
    return {
      comment: `${label} would be cloned to ${where}`,
      changes,
      apply() {
        job.clone(branch ? ['--branch', branch] : []);
        return succeeded(`${label} cloned to ${where}`, changes);
      },
    };
  }
  git.run('rev-parse', '--git-dir');
  if (branch === null) return succeeded(`Repository already exists at ${target}`);
  const old = git.run('rev-parse', '--abbrev-ref', 'HEAD');
  if (old === branch)
    return succeeded(`Repository already exists at ${target} and is checked out to branch '${branch}'`);
  const changes = { branch: { old, new: branch } };
  return {
    comment: `Branch would be changed to '${branch}'`,
    changes,
    apply() {
      const words = commitOf(git, branch) ? [branch] : ['-b', branch, `origin/${branch}`];
      explained(`Failed to change branch to '${branch}': `, () => git.run('checkout', ...words, '--'));
      return succeeded(`Branch changed to '${branch}'`, changes);
    },
  };
}
