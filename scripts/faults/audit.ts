import { setTimeout as delay } from 'node:timers/promises';
import { callRunner, type MasterLink } from '@brine/client';
import { type Dict, dictAt, dumpJson, type Value } from '@brine/values';
import type { History, Standings } from './history.ts';

const AT_ONCE = 4;
const POLL_MS = 500;
const RUNNER_SECONDS = 90;

export function resultText(value: Value): string {
  return JSON.stringify(JSON.parse(dumpJson(value)));
}

export async function runner(link: MasterLink, name: string, ...args: Value[]): Promise<Dict> {
  const value = (await callRunner(link, { name, args }, RUNNER_SECONDS)).data.get('return') ?? null;
  if (typeof value === 'string') throw new Error(`${name} failed: ${value}`);
  return value as Dict;
}

export async function standingsOf(link: MasterLink, jid: string): Promise<Standings> {
  return JSON.parse(resultText(await runner(link, 'jobs.status', jid))).minions;
}

async function settledStandings(link: MasterLink, jid: string, giveUpAt: number): Promise<Standings> {
  for (;;) {
    const standings = await standingsOf(link, jid);
    const isOpen = Object.values(standings).some(
      ({ state, detail }) => /queued|running/.test(state) || (state === 'offline' && !detail?.includes('has not run')),
    );
    if (!isOpen || performance.now() > giveUpAt) return standings;
    await delay(POLL_MS);
  }
}

/** Records how each job that the master holds has ended. Those that are still open get `seconds` in all. */
export async function audit(link: MasterLink, history: History, seconds: number): Promise<void> {
  const giveUpAt = performance.now() + seconds * 1000;
  const jobs = [...(await runner(link, 'jobs.list_jobs'))] as [string, Dict][];
  const work = async (): Promise<void> => {
    for (let next = jobs.shift(); next; next = jobs.shift()) {
      const [jid, summary] = next;
      const job = /\bjob-\d+/.exec(resultText(summary))?.[0];
      if (!job) continue;
      const standings = await settledStandings(link, jid, giveUpAt);
      const found = await runner(link, 'jobs.lookup_jid', jid);
      // The results of a state run come with the name of their outputter.
      const results = [...(dictAt(found, 'data') ?? found)].map(([id, value]) => [id, resultText(value)]);
      history.add({ type: 'audited', job, jid, standings, results: Object.fromEntries(results) });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
