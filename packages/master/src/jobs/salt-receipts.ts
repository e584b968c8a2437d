import { createHash } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomic } from '@brine/host';
import { type Dict, dict, pack, textAt } from '@brine/values';

const KEEP_MS = 10 * 60_000;
/** Salt's `salt` and `salt-api` take the master for stopped unless `sock_dir` has these. They never open them. */
const SIGNS_OF_LIFE = ['publish_pull.ipc', 'workers.ipc'];

/**
 * Real Salt's `salt` gives up on a job unless it finds it in Salt's own job cache just after publishing. For such
 * clients the master leaves a short-lived entry there.
 */
export class SaltReceipts {
  private readonly opts: Dict;
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(opts: Dict) {
    this.opts = opts;
    for (const path of this.signsOfLife()) writeFileAtomic(path, '', { mode: 0o600, durable: false });
  }

  leave(jid: string, publication: Dict): void {
    const digest = createHash(textAt(this.opts, 'hash_type') ?? 'sha256')
      .update(jid)
      .digest('hex');
    const folder = join(textAt(this.opts, 'cachedir') ?? '', 'jobs', digest.slice(0, 2), digest.slice(2));
    // A folder that was already there is an earlier batch's, or Salt's own.
    if (mkdirSync(folder, { recursive: true, mode: 0o700 }) === undefined) return;
    writeFileSync(join(folder, 'jid'), jid);
    writeFileSync(join(folder, '.load.p'), pack(dict({ jid, fun: publication.get('fun') })));
    this.timers.set(
      folder,
      setTimeout(() => this.remove(folder), KEEP_MS),
    );
  }

  close(): void {
    for (const folder of this.timers.keys()) this.remove(folder);
    for (const path of this.signsOfLife()) rmSync(path, { force: true });
  }

  private signsOfLife(): string[] {
    return SIGNS_OF_LIFE.map((name) => join(textAt(this.opts, 'sock_dir') ?? '', name));
  }

  private remove(folder: string): void {
    clearTimeout(this.timers.get(folder));
    this.timers.delete(folder);
    rmSync(folder, { recursive: true, force: true });
  }
}
