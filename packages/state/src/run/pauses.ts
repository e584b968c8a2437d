import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isJid, listDirIfExists, sleepSync, statIfExists, unlessMissing, writeFileAtomic } from '@brine/host';
import { type Context, InvocationError } from '@brine/plugin';
import { Dict, dictAt, numberAt, pack, textAt, unpack } from '@brine/values';

/** Stands for every state of a run. */
export const EVERY_STATE = '__all__';
const FOLDER = 'state_pause';
const POLL_MS = 100;

/** What operators have asked of state runs: by jid, then by state ID, a `duration` or `kill`. In Salt's layout. */
export class Pauses {
  private readonly folder: string;

  constructor(opts: Dict) {
    this.folder = join(textAt(opts, 'cachedir') ?? '', FOLDER);
  }

  jids(): string[] {
    return listDirIfExists(this.folder).filter(isJid);
  }

  read(jid: string): Dict {
    const path = this.pathOf(jid);
    const bytes = statIfExists(path) && unlessMissing(() => readFileSync(path));
    return bytes ? (unpack(bytes) as Dict) : new Dict();
  }

  write(jid: string, orders: Dict): void {
    const path = this.pathOf(jid);
    mkdirSync(this.folder, { recursive: true });
    if (orders.size > 0) writeFileAtomic(path, pack(orders));
    else rmSync(path, { force: true });
  }

  private pathOf(jid: string): string {
    if (!isJid(jid)) throw new InvocationError(`A jid has 20 digits, unlike '${jid}'`);
    return join(this.folder, jid);
  }
}

/** Blocks while a state is paused. False if the run is to end before it. */
export function awaitClearance(context: Context, low: Dict): boolean {
  const { opts, job } = context;
  const jid = textAt(low, '__orchestration_jid__') ?? job.jid;
  if (!isJid(jid)) return true;
  // Nearly always there are no orders, and this is asked before every state.
  if (!existsSync(`${textAt(opts, 'cachedir') ?? '.'}/${FOLDER}/${jid}`)) return true;
  const [pauses, since] = [new Pauses(opts), performance.now()];
  for (;;) {
    const all = pauses.read(jid);
    const orders = [textAt(low, '__id__') ?? '', EVERY_STATE].flatMap((id) => dictAt(all, id) ?? []);
    if (orders.some((order) => order.has('kill'))) return false;
    if (!orders[0] || performance.now() - since > (numberAt(orders[0], 'duration') ?? Infinity) * 1000) return true;
    sleepSync(POLL_MS);
    context.files.forget?.();
  }
}
