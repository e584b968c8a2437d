import { type Args, CommandError, failed, param, succeeded } from '@brine/plugin';
import { DateTime, truthy } from '@brine/values';
import { accessOf, accountParam, modeParam } from '../access.ts';
import { defineFileFunction, defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { planFile } from '../file-plan.ts';
import { exists, isFile, realPath } from '../paths.ts';
import { editStep, failUnlessPresent, NO_CHANGES_NEEDED } from './edit-state.ts';
import { editLines, NO_MODE } from './line-edits.ts';
import { diffByteTexts, type Edit, keepCopy, readByteText, writeByteText } from './text-file.ts';

const sharedParams = {
  content: param.text(null),
  match: param.text(null),
  mode: param.text(null),
  location: param.text(null),
  before: param.text(null),
  after: param.text(null),
  show_changes: param.flag(true),
  backup: param.flag(false),
  quiet: param.flag(false),
  indent: param.flag(true),
};

function planLine(path: string, args: Args<typeof sharedParams>): Edit {
  const text = exists(path) ? readByteText(path) : '';
  const edited = editLines(text, args);
  return {
    diff: diffByteTexts(text, edited),
    write() {
      keepCopy(realPath(path), args.backup && DateTime.now().strftime('.%Y-%m-%d-%H-%M-%S'), false);
      writeByteText(path, edited);
    },
  };
}

function notAFile(path: string): CommandError {
  return new CommandError(`File "${realPath(path)}" does not exists or is not a file.`);
}

export const lineFunction = defineFileFunction({
  name: 'file.line',
  doc: 'Inserts, ensures, replaces or deletes one line of a file. Gives the diff, or False if nothing changed.',
  params: { path: pathParam, ...sharedParams },
  run(context, args) {
    if (!isFile(args.path) && args.quiet) return false;
    if (!isFile(args.path)) throw notAFile(args.path);
    const { diff, write } = planLine(args.path, args);
    if (diff && !truthy(context.opts.get('test'))) write();
    return (args.show_changes && diff) || diff !== '';
  },
});

export const lineState = defineFileState({
  name: 'file.line',
  doc: 'Inserts, ensures, replaces or deletes one line of a file, which it can also create.',
  params: {
    name: pathParam,
    ...sharedParams,
    create: param.flag(false),
    user: accountParam(null),
    group: accountParam(null),
    file_mode: modeParam(),
  },
  plan(context, args) {
    const { name } = args;
    (args.create ? failUnlessAbsolute : failUnlessPresent)(name);
    if (args.mode === null) return failed(NO_MODE);
    if (args.content === null && args.mode.toLowerCase() !== 'delete')
      return failed("Content can only be empty if mode is ['delete']");
    if (exists(name) && !isFile(name))
      return args.quiet ? succeeded(NO_CHANGES_NEEDED) : failed(notAFile(name).message);
    const access = accessOf({ ...args, mode: args.file_mode });
    const file = planFile(context, { name, content: undefined, access, followLinks: true, showChanges: true });
    const edit = planLine(name, args);
    if (file.changes.size === 0) return editStep(edit, args.show_changes);
    const changes = edit.diff ? { diff: args.show_changes ? edit.diff : true } : file.changes;
    return {
      comment: 'Changes would be made',
      changes,
      foresee: () => ({ ...file.foresee(), ...(edit.diff && { changes, inputs: edit.diff }) }),
      apply() {
        const prepared = file.apply();
        if (!prepared.result) return prepared;
        if (edit.diff) edit.write();
        return succeeded('Changes were made', edit.diff ? changes : prepared.changes);
      },
    };
  },
});
