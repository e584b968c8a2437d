import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Counters, Logger } from '@brine/host';
import { type Dict, dict } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import type { MinionCore } from '../src/core.ts';
import { returnSender } from '../src/features/schedule/returns.ts';
import { Outboxes } from '../src/outbox.ts';

it('keeps the newest 1,000 returns while the master is away, besides the one that it is trying', async () => {
  const [counters, delivered] = [new Counters(), [] as unknown[]];
  let isAway = true;
  const request = async (_: string, load: Dict) => {
    if (isAway) throw new Error('no master');
    delivered.push(load.get('return'));
  };
  const cachedir = mkdtempSync(join(tmpdir(), 'scheduled-'));
  onTestFinished(() => rmSync(cachedir, { recursive: true }));
  const [opts, log] = [dict({ cachedir, recon_default: 1, recon_max: 1 }), new Logger(() => {})];
  const master = { request: request as never };
  const send = returnSender({
    opts,
    log,
    counters,
    masters: { audience: () => [master] },
    jobs: { outboxes: new Outboxes(opts, log, counters) },
    ready: Promise.resolve(),
  } as unknown as MinionCore);
  send(dict({ jid: 'req', return: 0 }));
  await expect.poll(() => counters.get('returns_delayed')).toBeGreaterThan(0);
  for (let number = 1; number <= 1005; number++) send(dict({ jid: 'req', return: number }));
  isAway = false;
  await expect.poll(() => delivered.length, { timeout: 30_000 }).toBe(1001);
  expect(delivered).toEqual([0, ...Array.from({ length: 1000 }, (_, index) => index + 6)]);
  expect(counters.get('own_returns_dropped')).toBe(5);
  expect(readdirSync(join(cachedir, 'journal_scheduled'))).toEqual([]);
});
