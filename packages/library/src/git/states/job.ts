import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists } from '@brine/host';
import { failed, type Outcome, type StateContext, StateFailure } from '@brine/plugin';
import { Dict } from '@brine/values';
import { guarded, mapOutcome, type Step } from '../../file/define.ts';
import { expandUser, isAbsolute, isDirectory, isFile } from '../../file/paths.ts';
import { redactUrl } from '../../file/source/index.ts';
import { remoteOf } from '../credentials.ts';
import { Git, GitError } from '../git.ts';

interface CheckoutArgs {
  readonly name: string;
  readonly target: string;
  readonly user: string | null;
  readonly identity: string[] | null;
  readonly https_user: string | null;
  readonly https_pass: string | null;
}

export function sentences(parts: readonly string[]): string {
  return parts.join('. ') + (parts.length > 1 ? '.' : '');
}

/** Runs `action`, and fails the state with this introduction to whatever git complains of. */
export function explained<T>(introduction: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof GitError ? new StateFailure(introduction + error.complaint) : error;
  }
}

/** One state's work on one checkout, with a record of what it has done so far. */
export class CheckoutJob {
  readonly git: Git;
  readonly target: string;
  readonly url: string;
  /** The URL as it was given, with any credentials hidden. */
  readonly label: string;
  readonly done: string[] = [];
  readonly changes = new Dict();

  constructor(context: StateContext, args: CheckoutArgs) {
    const remote = remoteOf(args.name, args.https_user, args.https_pass);
    this.git = new Git(context, { ...args, cwd: args.target, saltenv: context.saltenv, remote });
    this.target = args.target;
    this.url = remote.url;
    this.label = redactUrl(args.name);
  }

  outcome(comment = sentences(this.done)): Outcome {
    return { result: true, comment, changes: this.changes };
  }

  /** Whether the target must be emptied before cloning. Fails if that is needed but not allowed. */
  needsClearing(force: boolean): boolean {
    if (force || listDirIfExists(this.target).length === 0) return force && isDirectory(this.target);
    throw new StateFailure(
      `Target '${this.target}' exists, is non-empty and is not a git repository. Set the 'force_clone' option to ` +
        "True to remove this directory's contents and proceed with cloning the remote repository",
    );
  }

  cloningComment(clears: boolean): string {
    const { label, target } = this;
    if (!clears) return `Repository ${label} would be cloned to ${target}`;
    return (
      `Target directory ${target} exists. Since force_clone=True, the contents of ${target} would be deleted, and ` +
      `${label} would be cloned into this directory.`
    );
  }

  /** What the target held goes only once the clone has succeeded. */
  clone(options: readonly string[], clears = false): void {
    const { target } = this;
    const old = clears ? readdirSync(target) : [];
    const folder = clears ? join(target, `.brine-${randomUUID()}`) : target;
    explained('Clone failed: ', () => this.git.at(null).run('clone', ...options, '--', this.url, folder));
    if (!clears) return;
    for (const name of old) rmSync(join(target, name), { recursive: true, force: true });
    for (const name of readdirSync(folder)) renameSync(join(folder, name), join(target, name));
    rmSync(folder, { recursive: true });
    this.changes.set('forced clone', true);
  }

  hasStaleSubmodules(): boolean {
    return /^[-+]/m.test(this.git.run('submodule', 'status', '--recursive'));
  }

  updateSubmodules(): void {
    explained('Failed to update submodules: ', () => this.git.run('submodule', 'update', '--init', '--recursive'));
  }
}

/** Plans a state that keeps a checkout. A failure tells what had been done by then. */
export function planCheckout(context: StateContext, args: CheckoutArgs, plan: (job: CheckoutJob) => Step): Step {
  let job: CheckoutJob | undefined;
  const step = guarded(() => {
    if (isFile(args.target)) return failed(`Target '${args.target}' exists and is a regular file, cannot proceed`);
    const stray = args.identity?.find((path) => !path.startsWith('salt://') && !isAbsolute(expandUser(path)));
    if (stray !== undefined) return failed(`identity '${stray}' is not an absolute path`);
    job = new CheckoutJob(context, args);
    return plan(job);
  });
  const name = redactUrl(args.name);
  const finished = mapOutcome(step, (outcome) => {
    if (outcome.result !== false || !job) return { ...outcome, name };
    const past = job.done.length > 0 ? `\n\nChanges already made: ${sentences(job.done)}` : '';
    return { ...failed(outcome.comment.replace(/^Command 'git .+' failed: /, '') + past, job.changes), name };
  });
  return { ...finished, name };
}

export const GIT_RESULT_ORDER = ['name', 'result', 'comment', 'changes'] as const;
