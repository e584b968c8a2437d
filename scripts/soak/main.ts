import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Fleet, type Started } from '../../test/support/fleet.ts';
import { trendOf } from './flatness.ts';
import { MINIONS, SoakLoad } from './load.ts';
import { RELAY_ADDRESS, Relay } from './relay.ts';

// `npm run soak [-- --minutes N]`: fails unless both daemons' memory and file descriptors stay flat under load.

const ROUND_MS = 1000;

const MEASURES = [
  {
    name: 'memory (MB)',
    allowance: 5,
    read: (pid: number) => Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024,
  },
  { name: 'file descriptors', allowance: 2, read: (pid: number) => readdirSync(`/proc/${pid}/fd`).length },
];

function gaugesOf(daemon: string, { child }: Started) {
  return MEASURES.map(({ name, allowance, read }) => ({
    name: `${daemon}: ${name}`,
    allowance,
    read: () => read(child.pid as number),
    samples: [] as number[],
  }));
}

async function soak(fleet: Fleet, relay: Relay, minutes: number): Promise<boolean> {
  const master = await fleet.startMaster();
  await Promise.all([relay.forward(fleet.retPort), relay.forward(fleet.publishPort)]);
  const load = new SoakLoad(fleet, relay);
  const minion = await fleet.join(MINIONS[0], 'brine', { master: RELAY_ADDRESS });
  await fleet.join(MINIONS[1]);
  await fleet.answering([...MINIONS]);
  const gauges = [...gaugesOf('Master', master), ...gaugesOf('Minion', minion)];
  const end = performance.now() + minutes * 60_000;
  for (let round = 0; performance.now() < end; round++) {
    await Promise.all([load.round(round), delay(ROUND_MS)]);
    for (const { samples, read } of gauges) samples.push(read());
    if (round % 60 === 0) console.error(gauges.map(({ name, read }) => `${name} ${read().toFixed(0)}`).join(', '));
  }
  load.close();

  const work = Object.entries(load.done).map(([kind, count]) => `${count} ${kind}`);
  console.log(`${minutes} minutes: ${work.join(', ')}\n`);
  console.log('| Median | First third | Second | Last | |\n| --- | --- | --- | --- | --- |');
  const trends = gauges.map(({ name, samples, allowance }) => ({ name, ...trendOf(samples, allowance) }));
  for (const { name, thirds, isFlat } of trends) {
    console.log(`| ${name} | ${thirds.map((x) => Number(x.toFixed(1))).join(' | ')} | ${isFlat ? 'flat' : 'GROWS'} |`);
  }
  return trends.every(({ isFlat }) => isFlat);
}

async function main(): Promise<boolean> {
  const minutes = Number(parseArgs({ options: { minutes: { type: 'string', default: '30' } } }).values.minutes);
  if (!(minutes > 0)) throw new Error('--minutes must be a number above 0');
  const [fleet, relay] = [await Fleet.create({ auto_accept: true }), new Relay()];
  try {
    return await soak(fleet, relay, minutes);
  } catch (error) {
    for (const daemon of [fleet.master, ...fleet.minions.values()]) console.error(daemon?.stderr.slice(-2000));
    throw error;
  } finally {
    relay.close();
    await fleet.close();
  }
}

main().then(
  (isFlat) => process.exit(isFlat ? 0 : 1),
  (error: Error) => {
    console.error(error);
    process.exit(1);
  },
);
