import {
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import {
  errorCode,
  isJid,
  listDirIfExists,
  processStatus,
  syncDirectory,
  unlessMissing,
  writeFileAtomic,
} from '@brine/host';
import { compareText, Dict, dict, pack, str, textAt, unpack, type Value } from '@brine/values';
import { ORIGIN } from '../link/origin.ts';

const FORMAT = 1;
/** The longest link that ext4 keeps within its inode. */
const STUB_BYTES = 59;

/**
 * A job's files are `JID.PART`: the publication, or on a full disk a link that names its function; a link that names the
 * process which took it; and its result, which is renamed once its returners have it. They are removed in this order,
 * so that no remainder looks like an unfinished job.
 */
const PARTS = ['job', 'stub', 'owner', 'result', 'spooled'] as const;
type Part = (typeof PARTS)[number];

export class DamagedEntryError extends Error {}

export interface JournalEntry {
  readonly publication: Dict;
  readonly result: Dict | undefined;
  readonly isSpooled: boolean;
}

/** A minion's jobs, from their arrival until the master has stored their results. Its daemon and workers share it. */
export class JobJournal {
  private readonly folder: string;

  constructor(opts: Dict, name = 'journal') {
    this.folder = join(textAt(opts, 'cachedir') ?? '', name);
  }

  add(jid: string, publication: Dict): void {
    this.write(this.path(jid, 'job'), [FORMAT, publication]);
  }

  /** Enough to report the job as interrupted, and never to run it again. A short link needs no free block. */
  addStub(jid: string, publication: Dict): void {
    const origin = publication.has(ORIGIN) ? `@${textAt(publication, ORIGIN)}` : '';
    symlinkSync(
      `${FORMAT}${origin} ${str(publication.get('fun') ?? null)}`.slice(0, STUB_BYTES),
      this.path(jid, 'stub'),
    );
    syncDirectory(this.folder);
  }

  /** Takes a job for this process. Exactly one process ever gets true. */
  claim(jid: string): boolean {
    try {
      symlinkSync(identityOf(process.pid), this.path(jid, 'owner'));
    } catch (error) {
      if (errorCode(error) === 'EEXIST') return false;
      throw error;
    }
    // The link was also free if the job has come and gone.
    if (existsSync(this.path(jid, 'job')) || this.link(jid, 'stub')) return true;
    rmSync(this.path(jid, 'owner'), { force: true });
    return false;
  }

  finish(jid: string, publication: Dict, result: Dict): void {
    this.write(this.path(jid, 'result'), [FORMAT, publication, result]);
  }

  markSpooled(jid: string): void {
    unlessMissing(() => renameSync(this.path(jid, 'result'), this.path(jid, 'spooled')));
  }

  remove(jid: string): void {
    for (const part of PARTS) unlessMissing(() => unlinkSync(this.path(jid, part)));
  }

  jids(): string[] {
    const names = listDirIfExists(this.folder).filter((name) => !name.endsWith('.owner'));
    return [...new Set(names.map((name) => name.split('.')[0]))].filter(isJid).sort(compareText);
  }

  isClaimed(jid: string): boolean {
    return this.link(jid, 'owner') !== undefined;
  }

  /** Whether a live process has claimed the job, and has not finished it. */
  isBeingRun(jid: string): boolean {
    const owner = this.link(jid, 'owner');
    if (owner === undefined || owner !== identityOf(Number.parseInt(owner, 10))) return false;
    return !existsSync(this.path(jid, 'result'));
  }

  /** Throws for a file that is damaged, or from a later release. */
  read(jid: string): JournalEntry | undefined {
    for (const part of ['result', 'spooled', 'job'] as const) {
      const bytes = unlessMissing(() => readFileSync(this.path(jid, part)));
      if (bytes) return { ...decode(bytes, this.path(jid, part)), isSpooled: part === 'spooled' };
    }
    const [, origin, fun] = /^\d+(?:@(\S+))? (.*)/s.exec(this.link(jid, 'stub') ?? '') ?? [];
    if (fun === undefined) return undefined;
    return { publication: dict({ jid, fun, arg: [], [ORIGIN]: origin }), result: undefined, isSpooled: false };
  }

  /** Puts `result` in the place of a job's files, which are kept in the folder that it gives. */
  replaceDamaged(jid: string, result: Dict): string {
    const aside = `${this.folder}_damaged`;
    mkdirSync(aside, { recursive: true, mode: 0o700 });
    for (const part of PARTS) {
      const kept = join(aside, `${jid}.${part}`);
      if (existsSync(this.path(jid, part)) && !existsSync(kept)) linkSync(this.path(jid, part), kept);
    }
    this.finish(jid, dict({ jid, fun: 'unknown', arg: [] }), result);
    return aside;
  }

  /** Drops what a write or a removal that was cut off has left. */
  sweep(): void {
    const jids = new Set(this.jids());
    for (const name of listDirIfExists(this.folder)) {
      const [, writer, owned] = /^\.brine-(\d+)-|^(.+)\.owner$/.exec(name) ?? [];
      const isLitter = writer ? !processStatus(Number(writer)) : owned !== undefined && !jids.has(owned);
      if (isLitter) rmSync(join(this.folder, name), { force: true });
    }
  }

  private path(jid: string, part: Part): string {
    return join(this.folder, `${jid}.${part}`);
  }

  private link(jid: string, part: Part): string | undefined {
    return unlessMissing(() => readlinkSync(this.path(jid, part)));
  }

  private write(path: string, content: Value): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileAtomic(path, pack(content, 'exact'), { mode: 0o600 });
    syncDirectory(this.folder);
  }
}

/** A pid is used again, and after a reboot so is a start time. */
function identityOf(pid: number): string {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
  return `${pid}-${processStatus(pid)?.startTicks}-${boot}`;
}

function decode(bytes: Buffer, path: string): Omit<JournalEntry, 'isSpooled'> {
  let content: Value;
  try {
    content = unpack(bytes, { dialect: 'exact' });
  } catch {
    throw new DamagedEntryError(`${path} is damaged`);
  }
  const [format, publication, result] = Array.isArray(content) ? content : [];
  if (typeof format === 'number' && format > FORMAT) {
    throw new Error(`${path} has format ${format}, and this release of Brine reads up to ${FORMAT}`);
  }
  if (!(publication instanceof Dict)) throw new DamagedEntryError(`${path} is damaged`);
  return { publication, result: result instanceof Dict ? result : undefined };
}
