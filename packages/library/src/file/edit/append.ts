import { type Args, failed, param, type StateContext, succeeded } from '@brine/plugin';
import {
  escapeRegex,
  RegexError,
  RegexFlag,
  sequenceItems,
  splitLines,
  str,
  unifiedDiff,
  type Value,
} from '@brine/values';
import { makeDirectories } from '../access.ts';
import { fromByteText, HIDDEN_DIFF, toByteText } from '../content.ts';
import { defineFileState, failUnlessAbsolute, pathParam, type Step } from '../define.ts';
import { fileChange, lackOfFolder } from '../foresight.ts';
import { dirName, exists, isDirectory } from '../paths.ts';
import { appendBytes } from '../write.ts';
import { sourceTextParams, sourceTexts } from './source-texts.ts';
import { byteRegex, diffByteTexts, editablePath, readByteText, withFinalNewline, writeByteText } from './text-file.ts';

const sharedParams = { name: pathParam, text: param.value(null), makedirs: param.flag(false), ...sourceTextParams };

/** How one end of a file is added to. `old` is the file's byte text. */
interface End {
  readonly verb: 'append' | 'prepend';
  missingLines(old: string, chunks: string[]): string[];
  diff(old: string, lines: string[]): string;
  write(old: string, lines: string[]): void;
}

function planAddition(
  context: StateContext,
  args: Args<typeof sharedParams> & { show_changes: boolean },
  end: End,
): Step {
  const { name } = args;
  failUnlessAbsolute(name);
  const texts = sourceTexts(context, args);
  if (!Array.isArray(texts)) return texts;
  if (texts.length === 0 && args.text === null) return failed(`No text found to ${end.verb}. Nothing ${end.verb}ed`);
  const isNew = !exists(name);
  const old = isNew ? '' : readByteText(editablePath(name));
  const lines = end.missingLines(old, texts.length > 0 ? texts : (sequenceItems(args.text) ?? [args.text]).map(textOf));
  const unchanged = `File ${name} is in correct state`;
  if (lines.length === 0 && !isNew) return succeeded(unchanged);
  const changes = lines.length > 0 ? { diff: args.show_changes ? end.diff(old, lines) : HIDDEN_DIFF } : { new: name };
  return {
    comment: `File ${name} is set to be ${isNew ? 'created' : 'updated'}`,
    changes: isNew ? { new: name } : changes,
    foresee: () => {
      const edited = end.verb === 'append' ? withFinalNewline(old) + joinLines(lines) : joinLines(lines) + old;
      const file = fileChange(name, Buffer.from(edited, 'latin1'), !args.show_changes && HIDDEN_DIFF);
      return { changes, files: [file], ...lackOfFolder(name, args.makedirs, `${name}: file not found`) };
    },
    apply() {
      if (args.makedirs) makeDirectories(dirName(name));
      if (!isDirectory(dirName(name))) return failed(`${name}: file not found`);
      end.write(old, lines);
      return succeeded(`${end.verb === 'append' ? 'Appended' : 'Prepended'} ${lines.length} lines`, changes);
    },
  };
}

function textOf(value: Value): string {
  return value instanceof Uint8Array ? fromByteText(toByteText(value)) : str(value);
}

/** Whether whole lines of the file spell the chunk, however they are spaced. */
function holdsLoosely(old: string, chunk: string): boolean {
  // As in Salt, double quotes protect spaces only on a line that also has a single quote.
  const words = splitLines(chunk).flatMap(
    (line) => line.match(line.includes("'") ? /"[^"]*"|[^ \t]+/g : /[^ \t]+/g) ?? [],
  );
  const pattern = chunk === '' ? '^$' : `^[ \\t]*${words.map(escapeRegex).join('\\s*')}[ \\t\\r]*$`;
  return byteRegex(pattern, RegexFlag.MULTILINE).search(old) !== undefined;
}

/** Salt takes the chunk for a pattern, which need not match its own text. */
function holdsExactly(old: string, chunk: string): boolean {
  try {
    return old.includes(toByteText(chunk)) || byteRegex(chunk, RegexFlag.MULTILINE).search(old) !== undefined;
  } catch (error) {
    if (error instanceof RegexError) return false;
    throw error;
  }
}

export function joinLines(lines: readonly string[]): string {
  return toByteText(lines.map((line) => `${line}\n`).join(''));
}

/** Adds lines to a file whose byte text ends as `tail` does. */
export function appendLines(path: string, tail: string, lines: readonly string[]): void {
  appendBytes(path, Buffer.from(withFinalNewline(tail).slice(tail.length) + joinLines(lines), 'latin1'));
}

export const appendState = defineFileState({
  name: 'file.append',
  doc: 'Adds text to the end of a file, unless the file holds it already.',
  params: { ...sharedParams, ignore_whitespace: param.flag(true), show_changes: param.flag(true) },
  plan(context, args) {
    const holds = args.ignore_whitespace ? holdsLoosely : holdsExactly;
    return planAddition(context, args, {
      verb: 'append',
      missingLines: (old, chunks) => chunks.filter((chunk) => !holds(old, chunk)).flatMap((chunk) => splitLines(chunk)),
      diff(old, lines) {
        const oldLines = splitLines(fromByteText(old));
        return unifiedDiff(oldLines, [...oldLines, ...lines]).join('\n');
      },
      write: (old, lines) => appendLines(args.name, old, lines),
    });
  },
});

export const prependState = defineFileState({
  name: 'file.prepend',
  doc: 'Adds text to the start of a file, unless the file holds it already. With header=True it must hold it at the very start.',
  params: { ...sharedParams, header: param.flag(null), show_changes: param.flag(true) },
  plan: (context, args) =>
    planAddition(context, args, {
      verb: 'prepend',
      missingLines(old, chunks) {
        const lines = chunks
          .filter((chunk) => args.header || !holdsLoosely(old, chunk))
          .flatMap((chunk) => splitLines(chunk));
        const head = splitLines(fromByteText(old));
        return args.header && lines.every((line, index) => line === head[index]) ? [] : lines;
      },
      diff: (old, lines) => diffByteTexts(old, joinLines(lines) + old),
      write: (old, lines) => writeByteText(args.name, joinLines(lines) + old),
    }),
});
