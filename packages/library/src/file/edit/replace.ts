import { readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { type Args, InvocationError, param, succeeded } from '@brine/plugin';
import { compileRegex, escapeRegex, parseRegexFlags, RegexFlag, str, truthy, unifiedDiff } from '@brine/values';
import { toByteText, universalLinesOf } from '../content.ts';
import { defineFileFunction, defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { decodeText, encodeText } from '../encodings.ts';
import { exists, isLink } from '../paths.ts';
import { replaceWithLink, rewriteFile } from '../write.ts';
import { editStep, failUnlessPresent, NO_CHANGES_NEEDED } from './edit-state.ts';
import {
  byteRegex,
  diffByteTexts,
  type Edit,
  editablePath,
  keepCopy,
  readByteText,
  runEdit,
  withFinalNewline,
} from './text-file.ts';

const flagsParam = param.value(RegexFlag.MULTILINE);
/** Only a matter of tuning in Salt. The whole file is always read. */
const bufsizeParam = param.value(1);

const sharedParams = {
  pattern: param.text(),
  repl: param.value(),
  count: param.integer(0),
  flags: flagsParam,
  bufsize: bufsizeParam,
  append_if_not_found: param.flag(false),
  prepend_if_not_found: param.flag(false),
  not_found_content: param.text(null),
  backup: param.value('.bak'),
};

interface Replacement extends Args<typeof sharedParams> {
  readonly backslash_literal: boolean;
  readonly encoding: string | null;
  readonly preserve_inode?: boolean | null;
}

/** With an encoding the work is done on characters, and otherwise on bytes. */
function openSubject(name: string, { encoding, flags }: Pick<Replacement, 'encoding' | 'flags'>) {
  const path = editablePath(name, encoding !== null);
  return {
    path,
    text: encoding ? decodeText(readFileSync(path), encoding) : readByteText(path),
    regex: (pattern: string) => (encoding ? compileRegex : byteRegex)(pattern, parseRegexFlags(flags)),
    literal: (text: string): string => (encoding ? text : toByteText(text)),
  };
}

function planReplace(name: string, args: Replacement): Edit {
  const { path, text, regex, literal } = openSubject(name, args);
  if (args.append_if_not_found && args.prepend_if_not_found) {
    throw new InvocationError('Only one of append and prepend_if_not_found is permitted');
  }
  const repl = literal(str(args.repl));
  let [edited, replaced] = regex(args.pattern).subn(args.backslash_literal ? () => repl : repl, text, args.count);
  const line = args.not_found_content ?? str(args.repl);
  const mayAdd = replaced === 0 && (args.append_if_not_found || args.prepend_if_not_found);
  if (mayAdd && !regex(`^${escapeRegex(line)}($|(?=\r\n))`).search(text)) {
    edited = args.prepend_if_not_found ? `${literal(line)}\n${text}` : `${withFinalNewline(text)}${literal(line)}\n`;
  }
  const { encoding } = args;
  return {
    diff: encoding
      ? unifiedDiff(universalLinesOf(text), universalLinesOf(edited)).join('')
      : diffByteTexts(text, edited),
    write() {
      const bytes = encodeText(edited, encoding ?? 'latin-1');
      keepCopy(path, args.backup, false);
      if (truthy(args.backup) && isLink(name)) {
        const suffix = str(args.backup);
        replaceWithLink(name + suffix, (temporary) => symlinkSync(readlinkSync(name) + suffix, temporary));
      }
      rewriteFile(path, bytes, args.preserve_inode === true);
    },
  };
}

export const replaceFunction = defineFileFunction({
  name: 'file.replace',
  doc: 'Replaces the matches of a regular expression in a file, and gives the diff. With preserve_inode=True the file is written in place, not replaced in one step.',
  params: {
    path: pathParam,
    ...sharedParams,
    dry_run: param.flag(false),
    search_only: param.flag(false),
    show_changes: param.flag(true),
    ignore_if_missing: param.flag(false),
    preserve_inode: param.flag(null),
    backslash_literal: param.flag(false),
    encoding: param.text(null),
  },
  run(_, args) {
    if (args.ignore_if_missing && !exists(args.path)) return false;
    if (args.search_only) {
      if (args.append_if_not_found || args.prepend_if_not_found) {
        throw new InvocationError('search_only cannot be used with append/prepend_if_not_found');
      }
      const { text, regex } = openSubject(args.path, args);
      return regex(args.pattern).search(text) !== undefined;
    }
    return runEdit(planReplace(args.path, args), args);
  },
});

export const search = defineFileFunction({
  name: 'file.search',
  doc: 'Whether a regular expression matches anywhere in a file.',
  params: {
    path: pathParam,
    pattern: param.text(),
    flags: flagsParam,
    bufsize: bufsizeParam,
    ignore_if_missing: param.flag(false),
    multiline: param.flag(false),
  },
  run(context, { path, pattern, flags, ignore_if_missing, multiline }) {
    const allFlags = parseRegexFlags(flags) | (multiline ? RegexFlag.MULTILINE : 0);
    return replaceFunction.call(context, {
      path,
      pattern,
      repl: '',
      flags: allFlags,
      ignore_if_missing,
      search_only: true,
    });
  },
});

export const replaceState = defineFileState({
  name: 'file.replace',
  doc: 'Replaces the matches of a regular expression in a file, and can add a line when there are none.',
  params: {
    name: pathParam,
    ...sharedParams,
    show_changes: param.flag(true),
    ignore_if_missing: param.flag(false),
    backslash_literal: param.flag(false),
    encoding: param.text(null),
  },
  plan(_, args) {
    failUnlessAbsolute(args.name);
    if (args.ignore_if_missing && !exists(args.name)) return succeeded(NO_CHANGES_NEEDED);
    failUnlessPresent(args.name);
    return editStep(planReplace(args.name, args), args.show_changes, 'Changes would have been made');
  },
});
