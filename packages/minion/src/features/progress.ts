import { setTimeout as delay } from 'node:timers/promises';
import { listRunningJobs } from '@brine/runtime';
import { type Dict, textAt } from '@brine/values';
import type { Feature, MinionCore } from '../core.ts';

const PAUSE_SECONDS = 1;
const LONGEST_PAUSE_SECONDS = 120;

/** Passes on the state that a watched run is at: the latest only, and no more often than the master asks. */
export const relayProgress: Feature = (core) => {
  const latest = new Map<string, Dict>();
  core.desk.add('progress.note', (note) => {
    const jid = textAt(note as Dict, 'jid') ?? '';
    const isFirst = !latest.has(jid);
    latest.set(jid, note as Dict);
    if (isFirst) {
      const following = follow(core, jid, () => latest.get(jid) as Dict);
      core.inBackground(
        'report progress',
        following.finally(() => latest.delete(jid)),
      );
    }
    return null;
  });
};

async function follow({ opts, masters, jobs }: MinionCore, jid: string, latest: () => Dict): Promise<void> {
  let shown: Dict | undefined;
  for (let pause = PAUSE_SECONDS; ; ) {
    await delay(pause * 1000, undefined, { ref: false });
    const [publication, note] = [listRunningJobs(opts).find((job) => job.get('jid') === jid), latest()];
    if (!publication || !masters) return;
    if (note === shown) continue;
    const answer = await (jobs.senderOf(jid) ?? masters).request('brine_progress', note.copy()).catch(() => null);
    shown = answer === true ? note : undefined;
    // A number asks for patience. Anything else means that nobody is watching, for now.
    pause = Math.min(
      answer === true ? PAUSE_SECONDS : typeof answer === 'number' ? Math.max(answer, PAUSE_SECONDS) : 2 * pause,
      LONGEST_PAUSE_SECONDS,
    );
  }
}
