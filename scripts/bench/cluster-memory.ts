import { strictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { askDaemon } from '@brine/events';
import { dict } from '@brine/values';
import { TestCluster } from '../../test/support/cluster.ts';
import type { Fleet } from '../../test/support/fleet.ts';
import { startPostgres } from '../../test/support/servers.ts';
import { Swarm } from '../swarm/swarm.ts';
import { cpuSeconds, megabytes, type Row } from './measure.ts';

const KNOWN = 10_000;
const MAINTENANCE_MS = 1500;

/** What a master pays for each minion that is connected to another: one minion's key and grains, stored 10,000 times. */
export async function* knownMinionRows(): AsyncGenerator<Row> {
  const database = await startPostgres();
  const cluster = new TestCluster({ store_url: database.url, auto_accept: true, loop_interval: 1 });
  try {
    const first = await cluster.start('first');
    const swarm = new Swarm({ masters: [`127.0.0.1:${first.retPort}`], count: 1 });
    await swarm.allReady().finally(() => swarm.stop());
    await first.master?.stop();
    const few = await startFresh(await cluster.configure('few'), 1);
    const copies = `generate_series(1, ${KNOWN}) AS n`;
    await database.query(
      `INSERT INTO brine_test.minion_keys SELECT 'copy' || n, keys FROM brine_test.minion_keys, ${copies};
       INSERT INTO brine_test.minions
       SELECT 'copy' || n, key_fingerprint, protocol, grains, pillar, mine FROM brine_test.minions, ${copies}`,
    );
    const many = await startFresh(await cluster.configure('many'), KNOWN + 1);
    const each = (part: 'megabytes' | 'cpu'): number[] => [(1000 * (many[part] - few[part])) / KNOWN];
    yield { work: 'Memory per known minion, on every master', unit: 'kB', brine: each('megabytes'), salt: [] };
    yield { work: "CPU per known minion, at a master's first start", unit: 'ms', brine: each('cpu'), salt: [] };
  } finally {
    await cluster.close();
    await database.close();
  }
}

async function startFresh(member: Fleet, count: number): Promise<{ megabytes: number; cpu: number }> {
  const master = await member.startMaster('brine', { collectsEvents: false });
  const pid = master.child.pid as number;
  // Maintenance parses every key. The question below waits its turn behind that.
  await delay(MAINTENANCE_MS);
  const target = dict({ tgt: 'kernel:Linux', tgt_type: 'grain' });
  strictEqual(((await askDaemon(member.masterOptions(), 'minions.match', target)) as string[]).length, count);
  const cost = { megabytes: megabytes(pid), cpu: cpuSeconds(pid) };
  await master.stop();
  return cost;
}
