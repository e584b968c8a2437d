import { type Args, CommandError, InvocationError, param } from '@brine/plugin';
import { compileRegex, PyError, str } from '@brine/values';
import { fromByteText, toByteText, universalLinesOf } from '../content.ts';
import { defineFileFunction, defineFileState, pathParam } from '../define.ts';
import { accumulatedLines } from '../states/accumulated.ts';
import { editStep, failUnlessPresent } from './edit-state.ts';
import { sourceTextParams, sourceTexts } from './source-texts.ts';
import {
  diffByteTexts,
  type Edit,
  editablePath,
  keepCopy,
  readByteText,
  runEdit,
  withFinalNewline,
  writeByteText,
} from './text-file.ts';

const markerParams = {
  marker_start: param.text('#-- start managed zone --'),
  marker_end: param.text('#-- end managed zone --'),
};
const blockParams = {
  content: param.text(''),
  append_if_not_found: param.flag(false),
  prepend_if_not_found: param.flag(false),
  backup: param.value('.bak'),
};
const anchorParams = { insert_before_match: param.text(null), insert_after_match: param.text(null) };

interface Block extends Args<typeof markerParams & typeof blockParams & typeof anchorParams> {
  /** Null adds one only if the content has none. */
  readonly append_newline: boolean | null;
}

function planBlock(name: string, block: Block): Edit {
  const placements = [
    block.append_if_not_found,
    block.prepend_if_not_found,
    block.insert_before_match,
    block.insert_after_match,
  ];
  if (placements.filter(Boolean).length > 1) {
    throw new InvocationError(
      'Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted',
    );
  }
  const text = readByteText(editablePath(name));
  const lines = universalLinesOf(text);
  const newline = lines[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  const ending = (block.append_newline ?? !block.content.endsWith('\n')) ? newline : '';
  const body = toByteText(block.content).replace(/\r?\n/g, newline) + ending;
  const [start, end] = [toByteText(block.marker_start), toByteText(block.marker_end)];
  const edited =
    refill(lines, start, end, body, newline) ?? place(lines, start + newline + body + end + newline, block, newline);
  return {
    diff: diffByteTexts(text, edited),
    write() {
      keepCopy(name, block.backup);
      writeByteText(name, edited);
    },
  };
}

/** Puts `body` into every marked block. Undefined if there is none. */
function refill(
  lines: readonly string[],
  start: string,
  end: string,
  body: string,
  newline: string,
): string | undefined {
  let edited = '';
  let [isInside, isFound] = [false, false];
  for (const line of lines) {
    const opens = line.includes(start);
    if (opens || !isInside) edited += line;
    if (opens) isInside = true;
    else if (isInside && line.includes(end)) {
      edited += body + line.slice(line.indexOf(end)).replace(/[\r\n]+$/, '') + newline;
      [isInside, isFound] = [false, true];
    }
  }
  if (isInside) throw new CommandError('Unterminated marked block. End of file reached before marker_end.');
  return isFound ? edited : undefined;
}

function place(lines: readonly string[], marked: string, block: Block, newline: string): string {
  const at = (index: number): string => {
    const head = lines.slice(0, index).join('');
    return (index === lines.length ? withFinalNewline(head, newline) : head) + marked + lines.slice(index).join('');
  };
  if (block.prepend_if_not_found) return at(0);
  if (block.append_if_not_found) return at(lines.length);
  const pattern = block.insert_before_match || block.insert_after_match;
  const anchor = pattern ? lines.findIndex((line) => compileRegex(pattern).search(fromByteText(line))) : -1;
  if (anchor < 0) throw new CommandError('Cannot edit marked block. Markers were not found in file.');
  return at(block.insert_before_match ? anchor : anchor + 1);
}

export const blockreplaceFunction = defineFileFunction({
  name: 'file.blockreplace',
  doc: 'Replaces what lies between two marker lines of a file, and gives the diff.',
  params: {
    path: pathParam,
    ...markerParams,
    ...blockParams,
    dry_run: param.flag(false),
    show_changes: param.flag(true),
    append_newline: { ...param.flag(null), fallback: false },
    ...anchorParams,
  },
  run: (_, args) => runEdit(planBlock(args.path, args), args),
});

export const blockreplaceState = defineFileState({
  name: 'file.blockreplace',
  doc: 'Keeps the text between two marker lines of a file: the content, then what accumulators gathered, then the sources.',
  params: {
    name: pathParam,
    ...markerParams,
    ...sourceTextParams,
    ...blockParams,
    show_changes: param.flag(true),
    append_newline: param.flag(null),
    ...anchorParams,
  },
  plan(context, args) {
    failUnlessPresent(args.name);
    const texts = sourceTexts(context, args);
    if (!Array.isArray(texts)) return texts;
    const gathered = accumulatedLines(context, args.name, context.low.get('__id__') ?? null).map(str);
    const content = gathered.reduce((all, line) => (all ? `${all}\n${line}` : line), args.content) + texts.join('');
    try {
      return editStep(planBlock(args.name, { ...args, content }), args.show_changes);
    } catch (error) {
      if (!(error instanceof PyError)) throw error;
      context.log.error(`Cannot manage a block of ${args.name}: ${error.message}`);
      throw new CommandError(`Encountered error managing block: ${error.message}. See the log for details.`);
    }
  },
});
