// What the file states tell `state.plan`.
import { createHash } from 'node:crypto';
import { type Foresight, isPlan, type Outcome, type Plan, StateFailure } from '@brine/plugin';
import { type Access, requireAccounts } from './access.ts';
import { type Content, chunksOf, describeDifference, isBinary } from './content.ts';
import { causeOf, isExpected } from './errors.ts';
import { dirName, isDirectory, isFile, normalizePath } from './paths.ts';

const NO_LINE_END = '\n\\ No newline at end of file\n';

export function digestOf(content: Content): string {
  const hash = createHash('sha256');
  for (const chunk of chunksOf(content)) hash.update(chunk);
  return hash.digest('hex');
}

/** Salt's diff runs a last line that has no end into the next. */
const wholeLines = (old: Content, wanted: Content): string => describeDifference(old, wanted, '', '', NO_LINE_END);

/** The whole difference between a file, which may be missing, and its next content. `hidden` stands in for it. */
export function fileChange(
  path: string,
  content: Content,
  hidden?: string | false,
): NonNullable<Foresight['files']>[number] {
  const digest = digestOf(content);
  if (hidden) return { path, digest, diff: hidden };
  if (isFile(path)) return { path, digest, diff: wholeLines({ path }, content) };
  const diff = isBinary(content) ? 'New binary file' : wholeLines(Buffer.alloc(0), content);
  return { path, digest, diff: diff.replace(/^Replace large/, 'New large') || 'New empty file' };
}

/** The first of `checks` that fails the work, if any. Each throws as it would when applied. */
export function refusalBy(...checks: (() => void)[]): Foresight {
  try {
    for (const check of checks) check();
    return {};
  } catch (error) {
    if (!isExpected(error) && !(error instanceof StateFailure)) throw error;
    return { failure: causeOf(error) };
  }
}

/** Fails the work in these words if the folder that `path` goes into is missing, and is not to be made. */
export function lackOfFolder(path: string, makedirs: boolean | undefined, failure: string): Foresight {
  const folder = dirName(normalizePath(path));
  return makedirs || isDirectory(folder) ? {} : { failure, lacksFolder: folder };
}

export function lackOfAccounts(access: Access): Foresight {
  const { failure } = refusalBy(() => requireAccounts(access));
  return failure === undefined ? {} : { failure, lacksFolder: undefined };
}

/** What a step would report. */
export function foresightOf(step: Outcome | Plan): Foresight {
  return {
    changes: step.changes,
    ...(!isPlan(step) && step.result === false && { failure: step.comment }),
    ...step.foresee?.(),
  };
}
