import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { type Context, type Foresight, failed, type Outcome, StateFailure, succeeded } from '@brine/plugin';
import { quoteShell } from '@brine/render';
import { Dict, dict, numberAt, textAt, truthy, type Value } from '@brine/values';
import {
  type Access,
  accessChanges,
  applyAccess,
  type CurrentAccess,
  folderModeFor,
  formatMode,
  makeDirectories,
  modeBits,
  requireAccounts,
} from './access.ts';
import { applyAttributes, attributeChanges } from './attributes.ts';
import { backUpIfAsked } from './backups.ts';
import {
  type Content,
  describeDifference,
  HIDDEN_DIFF,
  holds,
  isLenient,
  isSignificant,
  type Leniency,
} from './content.ts';
import { attempt } from './errors.ts';
import { fileChange, lackOfAccounts, lackOfFolder } from './foresight.ts';
import { dirName, isDirectory, isLink, joinPath, reachableStats, realPath } from './paths.ts';
import { writeContent } from './write.ts';

/** A regular file as it should be. */
export interface WantedFile {
  readonly name: string;
  /** Undefined leaves the content alone, and makes a missing file empty. */
  readonly content: Content | undefined;
  /** Whether the content came from a `source`. It only affects how a new file is reported. */
  readonly isCopy?: boolean;
  readonly access: Access;
  readonly attrs?: string | null;
  readonly followLinks: boolean;
  readonly makedirs?: boolean;
  readonly dirMode?: string | null;
  readonly backup?: Value;
  readonly showChanges: boolean;
  readonly newFileDiff?: boolean;
  readonly leniency?: Leniency;
  readonly check?: { readonly commands: readonly string[]; readonly folder: string | null; readonly suffix: string };
}

/** What stands between a file and its wanted state, and the way to get there. */
export interface FilePlan {
  /** As a dry run reports them. Empty when there is nothing to do. */
  readonly changes: Dict;
  /** Whether the changes are all of a kind that `leniency` overlooks. */
  readonly isMinor: boolean;
  foresee(): Foresight;
  apply(): Outcome;
}

/** Compares content, owner, mode and attributes, and changes nothing. */
export function planFile(context: Context, wanted: WantedFile): FilePlan {
  const named = reachableStats(wanted.name, false);
  const path = wanted.followLinks && named?.isSymbolicLink() ? realPath(wanted.name) : wanted.name;
  const stats = path === wanted.name ? named : reachableStats(path, false);
  if (!stats) return planNewFile(context, path, wanted);
  if (!stats.isFile() && !stats.isSymbolicLink() && wanted.content) {
    throw new StateFailure(`Specified target ${wanted.name} is not a regular file`);
  }
  const difference = wanted.content && contentDifference(path, stats, wanted.content);
  const diff = difference && shown(context, wanted, difference);
  // A link that is replaced hands the access of its target to the new file.
  const current = (diff && reachableStats(path)) || stats;
  const accessPlan = accessChanges(current, wanted.access);
  const attributePlan = stats.isSymbolicLink() ? new Dict() : attributeChanges(path, wanted.attrs);
  const isMinor = Boolean(
    wanted.leniency && isLenient(wanted.leniency) && !isSignificant(difference ?? '', wanted.leniency),
  );
  return {
    changes: dict({ diff }).update(accessPlan).update(attributePlan),
    isMinor,
    foresee: () => ({
      changes: dict({ diff }).update(accessPlan).update(attributePlan),
      ...(wanted.content && diff && foreseeContent(fileChange(path, wanted.content, shown(context, wanted, '')), diff)),
      ...lackOfAccounts(wanted.access),
    }),
    apply() {
      requireAccounts(wanted.access);
      const refusal = wanted.content && runChecks(context, wanted, current);
      if (refusal) return refusal;
      if (wanted.content && diff) {
        backUpIfAsked(context, path, wanted.backup ?? '');
        commit(path, wanted.content, wanted.access);
      } else applyAccess(path, wanted.access, false);
      const changes = dict({ diff }).update(accessPlan);
      if (!isLink(path)) changes.update(applyAttributes(path, wanted.attrs));
      return { ...succeeded(`File ${wanted.name} updated`, changes), extra: isMinor ? { skip_req: true } : undefined };
    },
  };
}

/** The plan's own diff is needed only where it is clearer than the one in the changes. */
function foreseeContent(file: ReturnType<typeof fileChange>, reported: string): Foresight {
  return { inputs: file.digest, files: file.diff.startsWith('--- ') && file.diff !== reported ? [file] : [] };
}

function contentDifference(path: string, stats: fs.Stats, content: Content): string | undefined {
  const differs = (stats.isSymbolicLink() ? reachableStats(path) : stats)?.isFile() && !holds(path, content);
  if (differs) return describeDifference({ path }, content) || 'Replace file with one in another encoding';
  return stats.isSymbolicLink() ? 'Replace symbolic link with regular file' : undefined;
}

function shown(context: Context, wanted: WantedFile, difference: string): string {
  if (truthy(context.call('config.option', ['obfuscate_templates']))) return '<Obfuscated Template>';
  return wanted.showChanges ? difference : HIDDEN_DIFF;
}

function commit(path: string, content: Content, access: Access): void {
  const options = { mode: modeBits(access), uid: access.uid, gid: access.gid };
  attempt('Failed to commit change', () => writeContent(path, content, options), StateFailure);
}

const NOTHING = Buffer.alloc(0);

function planNewFile(context: Context, path: string, wanted: WantedFile): FilePlan {
  const { name, content, access } = wanted;
  const difference = wanted.newFileDiff && content && describeDifference(NOTHING, content);
  const diff = difference ? shown(context, wanted, difference) : undefined;
  return {
    changes: dict(diff ? { diff } : { newfile: name }),
    isMinor: false,
    foresee: () => ({
      changes: dict(content ? { diff: diff ?? 'New file' } : { new: `file ${name} created` })
        .update(newFileAccess(path, wanted, 0o666 & ~process.umask()))
        .update(dict({ attrs: wanted.attrs ? { old: '', new: wanted.attrs } : undefined })),
      files: content ? [fileChange(path, content, shown(context, wanted, ''))] : [],
      ...lackOfFolder(path, wanted.makedirs, 'Parent directory not present'),
      ...lackOfAccounts(access),
    }),
    apply() {
      requireAccounts(access);
      if (!isDirectory(dirName(path)) && !wanted.makedirs) return failed('Parent directory not present');
      const refusal = runChecks(context, wanted, { mode: 0o600 });
      if (refusal) return refusal;
      makeDirectories(dirName(path), { ...access, mode: wanted.dirMode ?? folderModeFor(access.mode) });
      commit(path, content ?? NOTHING, access);
      const changes = dict(content ? { diff: diff ?? 'New file' } : { new: `file ${name} created` });
      changes.update(newFileAccess(path, wanted, fs.statSync(path).mode)).update(applyAttributes(path, wanted.attrs));
      return succeeded(content ? `File ${name} updated` : 'Empty file', changes);
    },
  };
}

/** Salt reports a new file's access as changes from that of its private temporary file. */
function newFileAccess(path: string, { access, isCopy }: WantedFile, madeWith: number): Dict {
  const parent = reachableStats(dirName(path));
  const gid = parent && parent.mode & 0o2000 ? parent.gid : (process.getegid?.() ?? 0);
  const mode = access.mode ?? (isCopy ? formatMode(madeWith) : null);
  return accessChanges({ uid: process.geteuid?.() ?? 0, gid, mode: 0o600 }, { ...access, mode });
}

/** Shows a copy of the new content to each `check_cmd`. Gives the failure if one objects. */
function runChecks(
  context: Context,
  { check, content, access }: WantedFile,
  current: Partial<CurrentAccess>,
): Outcome | undefined {
  if (!check?.commands.length) return undefined;
  const path = joinPath(check.folder ?? tmpdir(), `__salt.tmp.${crypto.randomUUID().slice(0, 13)}${check.suffix}`);
  // Unless a mode is asked for the copy stays private, since its folder may be more open than the file's.
  const options = { mode: modeBits(access) ?? 0o600, uid: access.uid ?? current.uid, gid: access.gid ?? current.gid };
  try {
    attempt(
      'Unable to check_cmd file',
      () => writeContent(path, content ?? NOTHING, { ...options, durable: false }),
      StateFailure,
    );
    for (const command of check.commands) {
      const report = context.call(
        'cmd.run_all',
        [`${command} ${quoteShell(path)}`],
        dict({ python_shell: false }),
      ) as Dict;
      if (numberAt(report, 'retcode') === 0) continue;
      const lines = ['check_cmd execution failed', textAt(report, 'stdout'), textAt(report, 'stderr')];
      return { ...failed(lines.filter(Boolean).join('\n')), extra: { skip_watch: true } };
    }
    return undefined;
  } finally {
    fs.rmSync(path, { force: true });
  }
}
