import { type Args, failed, param, succeeded } from '@brine/plugin';
import { compileRegex, Dict, RegexFlag, unifiedDiff } from '@brine/values';
import { fromByteText, linesOf, toByteText } from '../content.ts';
import { defineFileFunction, defineFileState, pathParam, type Step } from '../define.ts';
import { failUnlessPresent } from './edit-state.ts';
import {
  byteRegex,
  diffByteTexts,
  editablePath,
  keepCopy,
  readByteText,
  stripStart,
  writeByteText,
} from './text-file.ts';

const patternParams = { regex: param.text(), char: param.text('#') };
const sharedParams = { ...patternParams, backup: param.value('.bak') };
type Toggle = Args<typeof sharedParams>;

/** Adds the comment mark to the lines that begin with a match, or takes it from them. */
function planToggle(name: string, { regex, char, backup }: Toggle, adding: boolean) {
  const path = editablePath(name);
  const core = `(${regex.replace(/^\^+|\$+$/g, '')})${regex.endsWith('$') ? '$' : ''}`;
  const pattern = compileRegex(adding ? core : `${char}\\s*${core}`);
  const mark = toByteText(char);
  const toggle = (line: string): string => (adding ? mark + line : stripStart(line, mark));
  const matches = (line: string): boolean => pattern.match(fromByteText(line)) !== undefined;
  const text = readByteText(path);
  const edited = linesOf(text)
    .map((line) => (matches(line) ? toggle(line) : line))
    .join('');
  return {
    text,
    edited,
    /** A diff of the affected lines alone. */
    summary(): string {
      const affected = linesOf(text).filter(matches);
      return unifiedDiff(affected.map(fromByteText), affected.map(toggle).map(fromByteText)).join('');
    },
    write(): void {
      if (edited === text) return;
      keepCopy(path, backup);
      writeByteText(path, edited);
    },
  };
}

function toggleNow(path: string, args: Toggle, adding: boolean): string | false {
  const toggle = planToggle(path, args, adding);
  toggle.write();
  return toggle.summary() || false;
}

export const commentFunctions = [
  defineFileFunction({
    name: 'file.comment',
    doc: 'Comments out the lines that begin with a match. Gives a diff of those lines, or False.',
    params: { path: pathParam, ...sharedParams },
    run: (_, args) => toggleNow(args.path, args, true),
  }),
  defineFileFunction({
    name: 'file.uncomment',
    doc: 'Takes the comment mark from the lines where a match follows it. Gives a diff of those lines, or False.',
    params: { path: pathParam, ...sharedParams },
    run: (_, args) => toggleNow(args.path, args, false),
  }),
  defineFileFunction({
    name: 'file.comment_line',
    doc: 'Does file.comment, or with cmnt=False file.uncomment.',
    params: { path: pathParam, ...patternParams, cmnt: param.flag(true), backup: sharedParams.backup },
    run: (_, args) => toggleNow(args.path, args, args.cmnt),
  }),
];

function finds(pattern: string, text: string): boolean {
  return byteRegex(pattern, RegexFlag.MULTILINE).search(text) !== undefined;
}

/** `proof` is a pattern that the file must match afterwards. */
function toggleStep(name: string, toggle: ReturnType<typeof planToggle>, proof: string, word: string): Step {
  const changes = { diff: diffByteTexts(toggle.text, toggle.edited) || undefined };
  const failure = finds(proof, toggle.edited) ? undefined : `Expected ${word.toLowerCase()} lines not found`;
  return {
    comment: `File ${name} is set to be updated`,
    changes: new Dict([[name, 'updated']]),
    foresee: () => ({ changes, failure }),
    apply() {
      toggle.write();
      return failure ? failed(failure, changes) : succeeded(`${word} lines successfully`, changes);
    },
  };
}

export const commentState = defineFileState({
  name: 'file.comment',
  doc: 'Keeps the lines that match a regular expression commented out.',
  params: { name: pathParam, ...sharedParams, ignore_missing: param.flag(false) },
  plan(_, args) {
    failUnlessPresent(args.name);
    const toggle = planToggle(args.name, args, true);
    const bare = args.regex.replace(/^(?:\(\?[iLmsux]\))?\^?|\$$/g, '');
    const commented = args.char + bare;
    if (finds(`^(?!\\s*${args.char})\\s*${bare}`, toggle.text))
      return toggleStep(args.name, toggle, commented, 'Commented');
    if (finds(commented, toggle.text)) return succeeded('Pattern already commented');
    return args.ignore_missing
      ? succeeded('Pattern not found and ignore_missing set to True')
      : failed(`${bare}: Pattern not found`);
  },
});

export const uncommentState = defineFileState({
  name: 'file.uncomment',
  doc: 'Keeps the lines that match a regular expression free of their comment mark.',
  params: { name: pathParam, ...sharedParams },
  plan(_, args) {
    failUnlessPresent(args.name);
    const toggle = planToggle(args.name, args, false);
    const bare = stripStart(args.regex, '^');
    const active = `^[ \t]*${bare}`;
    if (finds(`${args.char}[ \t]*${bare}`, toggle.text)) return toggleStep(args.name, toggle, active, 'Uncommented');
    return finds(active, toggle.text)
      ? succeeded('Pattern already uncommented')
      : failed(`${args.regex}: Pattern not found`);
  },
});
