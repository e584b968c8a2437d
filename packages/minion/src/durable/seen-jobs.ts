import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { isJid, readTextIfExists, writeFileAtomic } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

const REMEMBERED = 10_000;
const KEPT_ON_DISK = 1000;

/** The jobs that have started here. Serials cannot tell that a second master is sending one of them again. */
export class SeenJobs {
  private readonly path: string;
  private readonly jids: Set<string>;
  private linesOnDisk: number;

  constructor(opts: Dict) {
    this.path = join(textAt(opts, 'cachedir') ?? '', 'recent_jobs.v1');
    this.jids = new Set(this.read());
    this.linesOnDisk = this.jids.size;
  }

  has(jid: string): boolean {
    return this.jids.has(jid);
  }

  add(jid: string): void {
    const [oldest = ''] = this.jids;
    if (this.jids.size >= REMEMBERED) this.jids.delete(oldest);
    this.jids.add(jid);
  }

  /** For the next daemon too. A line starts with its break, so one that was cut off spoils no other. */
  keep(jid: string): void {
    appendFileSync(this.path, `\n${jid}`, { mode: 0o600 });
    if (++this.linesOnDisk < 2 * KEPT_ON_DISK) return;
    writeFileAtomic(this.path, this.read().slice(-KEPT_ON_DISK).join('\n'), { mode: 0o600 });
    this.linesOnDisk = KEPT_ON_DISK;
  }

  private read(): string[] {
    return (readTextIfExists(this.path) ?? '').split('\n').filter(isJid);
  }
}
