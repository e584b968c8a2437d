import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { loadMinionConfig } from '@brine/config';
import { MasterLink } from '@brine/minion';
import { Dict, dict } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { Fleet, type Started } from '../support/fleet.ts';
import { POSTGRES_PASSWORD, startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

const EVENTS = 20_000;
const PER_REQUEST = 50;
/** The backlog comes to 80 MB, so a master that held it in memory would show it. */
const PADDING = 'x'.repeat(4000);

function megabytesOf({ child }: Started) {
  return Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024;
}

it('delivers 20,000 events in order, though PostgreSQL was down and the master was killed, in flat memory', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const fleet = await Fleet.create({
    auto_accept: true,
    event_return: 'pgjsonb',
    event_return_whitelist: ['load/*', 'brine/returner/*'],
    'returner.pgjsonb': postgres.settings,
  });
  onTestFinished(() => fleet.close());
  // Not `startMaster`, which would collect every event in this process.
  const startMaster = async () => {
    const master = fleet.start('brine', 'salt-master', ['-c', fleet.masterDir, '-l', 'info']);
    await master.logged('The master is ready');
    return master;
  };
  const first = await startMaster();
  const link = new MasterLink(loadMinionConfig({ configDir: fleet.configureMinion('web') }).opts, () => new Dict());
  onTestFinished(() => link.close());
  /** Each request is answered before the next is sent. Gives the master's largest size. */
  const send = async (master: Started, from: number, to: number) => {
    let largest = 0;
    for (let start = from; start < to; start += PER_REQUEST) {
      const events = Array.from({ length: PER_REQUEST }, (_, index) => ({
        tag: `load/${start + index}`,
        data: { padding: PADDING },
      }));
      await link.request('_minion_event', dict({ events }));
      largest = Math.max(largest, megabytesOf(master));
    }
    return largest;
  };

  await postgres.stop();
  await link.signIn();
  const early = await send(first, 0, 6000);
  const late = await send(first, 6000, 18_000);
  await first.stop('SIGKILL');
  const second = await startMaster();
  await link.signIn();
  let restarted = await send(second, 18_000, EVENTS);
  await postgres.start();
  await waitFor('the last event', async () => {
    await delay(200);
    restarted = Math.max(restarted, megabytesOf(second));
    return (await postgres.rows(`SELECT 1 FROM salt_events WHERE tag = 'brine/returner/pgjsonb/up'`)).length;
  });

  const tags = (await postgres.query('SELECT tag FROM salt_events ORDER BY id')).map(({ tag }) => tag);
  expect(tags.filter((tag) => tag.startsWith('load/'))).toEqual(Array.from({ length: EVENTS }, (_, n) => `load/${n}`));
  expect(tags).toContain('brine/returner/pgjsonb/down');
  // After the first measure the backlog grew by 56 MB.
  expect(Math.max(late, restarted) - early).toBeLessThan(30);
  expect(first.stderr).toContain('The returner pgjsonb failed, and will be tried again: connect ECONNREFUSED');
  expect(first.stderr + second.stderr).not.toContain(POSTGRES_PASSWORD);
});
