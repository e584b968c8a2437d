import { join, resolve } from 'node:path';
import { isInside, listDirIfExists, lstatIfExists } from '@brine/host';
import {
  defineState,
  type Foresight,
  failed,
  isPlan,
  type Outcome,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { Dict } from '@brine/values';
import { type Access, accessOf, applyAccess } from '../file/access.ts';
import { guarded, outcomeOf, type Step } from '../file/define.ts';
import { attempt } from '../file/errors.ts';
import { digestOf, foresightOf } from '../file/foresight.ts';
import { exists, isAbsolute, isDirectory, isFile, isTaken } from '../file/paths.ts';
import { chooseFormat, type ExtractedArgs, extractedParams } from './extracted-params.ts';
import { type Contents, stepsOf } from './members.ts';
import { type Archive, openTar, openZip } from './open.ts';
import { Origin } from './origin.ts';
import { ownedRoots, wronglyOwned } from './ownership.ts';
import { deliver } from './staging.ts';

export const extracted = defineState({
  name: 'archive.extracted',
  doc:
    'Ensures that the files of a tar or zip archive are present in a folder. The archive is unpacked apart and then ' +
    'moved into place, so one that is corrupt, too large or would write elsewhere changes nothing.',
  resultOrder: ['name', 'result', 'changes', 'comment'],
  params: extractedParams,
  plan: (context, args) => guarded(() => planExtracted(context, args)),
});

interface Task {
  readonly args: ExtractedArgs;
  /** With a final slash, as results show it. */
  readonly destination: string;
  readonly owner: Access;
  readonly origin: Origin;
  readonly format: 'tar' | 'zip';
}

function planExtracted(context: StateContext, args: ExtractedArgs): Step {
  const destination = args.name.replace(/\/*$/, '/');
  const problem = argumentProblem(args, destination);
  if (problem) return failed(problem);
  if (args.keep !== null && args.keep_source !== null) {
    context.warn("Both 'keep_source' and 'keep' were used. Since these both do the same thing, 'keep' was ignored.");
  }
  if (args.if_missing !== null && exists(args.if_missing)) return succeeded(`Path ${args.if_missing} exists`);
  const owner = accessOf(args);
  if (owner.user !== null && owner.uid === undefined) return failed(`User ${owner.user} does not exist`);
  if (owner.group !== null && owner.gid === undefined) return failed(`Group ${owner.group} does not exist`);
  if (args.source_hash_update && !args.source_hash) {
    context.warn("The 'source_hash_update' argument is ignored when 'source_hash' is not also specified.");
  }
  const origin = new Origin(context, args);
  const task = { args, destination, owner, origin, format: chooseFormat(args, origin.label) };
  if (args.skip_files_list_verify && origin.isAsRemembered() && isDirectory(destination)) {
    return succeeded(
      `Archive ${origin.label} existing source sum is the same as the expected one and skip_files_list_verify ` +
        'argument was set to True. Extraction is not needed',
    );
  }
  if (origin.isLocal) return planFetched(context, task);
  return {
    comment: `Archive ${origin.label} would be cached (if necessary) and checked to discover if extraction is needed`,
    foresee: () => {
      const step = planFetched(context, task);
      return { comment: step.comment, ...foresightOf(step), isSettled: !isPlan(step) && step.result === true };
    },
    apply: () => outcomeOf(planFetched(context, task)),
  };
}

function argumentProblem(args: ExtractedArgs, destination: string): string | undefined {
  if (args.skip_files_list_verify && args.skip_verify) {
    return 'Only one of "skip_files_list_verify" and "skip_verify" can be set to True';
  }
  if (!isAbsolute(args.name)) return `${args.name} is not an absolute path`;
  if (isFile(resolve(destination))) return `${destination.slice(0, -1)} exists and is not a directory`;
  for (const key of ['if_missing', 'enforce_ownership_on'] as const) {
    if (!isAbsolute(args[key] ?? '/')) return `Value for '${key}' is not an absolute path`;
  }
  if (args.enforce_ownership_on && !isInside(destination, args.enforce_ownership_on)) {
    return `Value for 'enforce_ownership_on' must be within ${destination}`;
  }
  if (args.clean_parent && resolve(destination) === '/') return "'clean_parent' would remove the root directory";
  return args.clean && args.clean_parent ? "Only one of 'clean' and 'clean_parent' can be set to True" : undefined;
}

function planFetched(context: StateContext, task: Task): Step {
  const { args, destination, origin, format } = task;
  const path = origin.fetch();
  const archive = attempt(`Unable to extract ${origin.label}`, () =>
    format === 'tar' ? openTar(path, args) : openZip(path, args, origin.label, destination),
  );
  if (args.enforce_toplevel) requireOneFolder(archive.contents, task);
  const { isIncomplete, misfits } = compare(archive.contents, destination);
  const objection = misfits.length > 0 ? explainMisfits(misfits, task) : undefined;
  if (objection && !(args.force || args.clean || args.clean_parent)) return failed(objection);
  const isNeeded = args.overwrite || isIncomplete || misfits.length > 0;
  const isUpdate = !isNeeded && origin.hasChanged(path);
  if (!isNeeded && !isUpdate) return planOwnership(context, task, archive, path);
  if (origin.isLocal) origin.verify(path);
  const absence = isIncomplete ? ', due to absence of one or more files/dirs' : '';
  const reason = isUpdate ? ', due to source_hash update' : absence;
  const cleaning = args.clean ? ', after cleaning destination path(s)' : '';
  const usual = `Archive ${origin.label} would be extracted to ${destination}${cleaning}${reason}`;
  return {
    comment: objection && (args.clean || args.clean_parent) ? objection : usual,
    foresee: () => foreseeExtraction(task, archive, misfits, path),
    apply() {
      const changes = attempt(`Unable to extract ${origin.label}`, () => extract(task, archive, misfits));
      const trimming = args.trim_output ? `. Output was trimmed to ${args.trim_output} number of lines` : '';
      origin.finish(path);
      return withMissingOwned(
        task,
        succeeded(`${origin.label} extracted to ${destination}${reason}${trimming}`, changes),
      );
    },
  };
}

function requireOneFolder({ top_level_dirs, top_level_files }: Contents, { format, destination }: Task): void {
  if (top_level_dirs.length <= 1 && top_level_files.length === 0) return;
  throw new StateFailure(
    'Archive does not have a single top-level directory. To allow this archive to be extracted, set ' +
      `'enforce_toplevel' to False. To avoid a '${format}-bomb' it may also be advisable to set a top-level directory ` +
      `by adding it to the 'name' value (for example, setting 'name' to ${destination}some_dir instead of ${destination}).`,
  );
}

/** `misfits` are the members whose place is taken by something of another type. */
function compare({ dirs, files, links }: Contents, destination: string): { isIncomplete: boolean; misfits: string[] } {
  const misfits: string[] = [];
  let isIncomplete = false;
  for (const names of [dirs, files, links]) {
    for (const name of names) {
      const steps = stepsOf(name);
      // The destination itself may be a symlink to a folder.
      const stats = lstatIfExists(join(destination, steps.join('/')));
      if (!stats) isIncomplete = true;
      else if (names !== (stats.isDirectory() ? dirs : stats.isSymbolicLink() ? links : files)) misfits.push(name);
    }
  }
  return { isIncomplete, misfits };
}

function explainMisfits(misfits: readonly string[], { args, destination }: Task): string {
  const fact =
    `The below paths (relative to ${destination}) exist, but are the incorrect type (file instead of directory, ` +
    'symlink instead of file, etc.).';
  const list = `\n${misfits.map((name) => `\n- ${name}`).join('')}`;
  if (args.clean_parent) {
    const fate = 'the destination parent directory would be removed first and then re-created';
    return `${fact} Since the 'clean_parent' option is enabled, ${fate} and the archive would be extracted`;
  }
  const sequel = args.clean
    ? "Since the 'clean' option is enabled, the destination paths would be cleared and the archive would be extracted."
    : "To proceed with extraction, set 'force' to True. Note that this will remove these paths before extracting.";
  return `${fact} ${sequel}${list}`;
}

/** What `clean` removes. In an archive whose names start with `./`, that is not the whole destination. */
function topLevel({ top_level_dirs, top_level_files, dirs, files, links }: Contents): string[] {
  if (!top_level_dirs.includes('./')) return [...top_level_dirs, ...top_level_files];
  return [...new Set([...dirs, ...files, ...links].flatMap((name) => stepsOf(name).slice(0, 1)))];
}

/** What gives way to the archive, and the changes that tell of it. */
function clearance({ args, destination }: Task, archive: Archive, misfits: readonly string[]) {
  const existed = isDirectory(destination);
  const doomed = args.clean ? [...new Set([...topLevel(archive.contents), ...misfits])] : misfits;
  const removed = doomed.filter((name) => isTaken(resolve(destination, name)));
  const changes = new Dict();
  if (args.clean_parent && existed)
    changes.set('removed', `Directory ${destination} was removed prior to the extraction`);
  else if (removed.length > 0)
    changes.set(
      'removed',
      removed.map((name) => destination + name),
    );
  return { removed, changes, isNew: !existed || args.clean_parent };
}

function foreseeExtraction(task: Task, archive: Archive, misfits: readonly string[], path: string): Foresight {
  const inputs = digestOf({ path });
  if (!archive.listing) return { inputs };
  const { changes, isNew } = clearance(task, archive, misfits);
  const { uid = process.geteuid?.(), gid = process.getegid?.() } = task.owner;
  if (uid !== process.geteuid?.() || gid !== process.getegid?.()) changes.set('updated ownership', true);
  if (isNew) changes.set('directories_created', [task.destination]);
  return { inputs, changes: changes.set('extracted_files', archive.listing) };
}

function extract(task: Task, archive: Archive, misfits: readonly string[]): Dict {
  const { args, destination, origin } = task;
  const { removed, changes, isNew } = clearance(task, archive, misfits);
  const remove = args.clean_parent ? listDirIfExists(destination) : removed.map((name) => stepsOf(name).join('/'));
  const files = deliver({ ...archive, destination, remove }, (folder) => {
    const printed = archive.extract(folder);
    if (listDirIfExists(folder).length === 0) throw new StateFailure(`No files were extracted from ${origin.label}`);
    return printed;
  });
  if (isNew) applyAccess(destination, accessOf({ user: args.user }));
  if (enforceOwner(task, archive)) changes.set('updated ownership', true);
  if (isNew) changes.set('directories_created', [destination]);
  return changes.set('extracted_files', files);
}

function strays({ args, destination, owner }: Task, { contents }: Archive): string[] {
  return [...wronglyOwned(ownedRoots(destination, contents, args.enforce_ownership_on), owner)];
}

function enforceOwner(task: Task, archive: Archive): boolean {
  const paths = strays(task, archive);
  for (const path of paths) applyAccess(path, task.owner, false);
  return paths.length > 0;
}

function planOwnership(context: StateContext, task: Task, archive: Archive, path: string): Step {
  const comment = 'All files in archive are already present';
  const settle = (changes?: { 'updated ownership': true }): Outcome => {
    // Only the minion's cache changes here, but a dry run leaves even that alone.
    if (!context.test) task.origin.finish(path);
    return withMissingOwned(task, succeeded(comment, changes));
  };
  if (strays(task, archive).length === 0) return settle();
  const changes = { 'updated ownership': true } as const;
  return {
    comment: `${comment}. Ownership would be updated on one or more files/directories.`,
    changes,
    apply: () => settle(enforceOwner(task, archive) ? changes : undefined),
  };
}

function withMissingOwned({ args, owner }: Task, outcome: Outcome): Outcome {
  const path = args.enforce_ownership_on;
  if (!path || isTaken(path) || (owner.user === null && owner.group === null)) return outcome;
  const remark = `While trying to enforce user/group ownership, the following paths were missing:\n\n- ${path}`;
  return failed(`${outcome.comment}\n\n${remark}`, outcome.changes);
}
