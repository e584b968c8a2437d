import { generateKeyPair } from '@brine/crypto';
import { which } from '@brine/host';
import { KeyStore, openStore } from '@brine/store';
import { dict, textAt } from '@brine/values';
import { chromium } from 'playwright-core';
import type { Fleet } from './fleet.ts';

/** Otherwise Chromium calls home. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? which('chromium') ?? which('chromium-browser');
  if (!executablePath)
    throw new Error('Chromium is missing. Run: apt-get install chromium, or set CHROMIUM to its path');
  return chromium.launch({ executablePath, args: QUIET });
}

/** Before the master starts, gives it keys, and a stored state run in which every thousandth minion failed. */
export async function seedAbsentMinions(fleet: Fleet, count: number, jid: string) {
  const opts = fleet.masterOptions();
  const ids = Array.from({ length: count }, (_, index) => `node${String(index).padStart(5, '0')}`);
  const [keys, { publicPem }] = [new KeyStore(textAt(opts, 'pki_dir') ?? ''), generateKeyPair(2048)];
  for (const id of ids) fleet.write(keys.path('accepted', id).slice(fleet.root.length), publicPem);
  const store = await openStore(opts);
  await store.addJob({
    jid,
    load: dict({ fun: 'state.apply', arg: [], tgt: 'node*', tgt_type: 'glob', user: 'root' }),
    minions: ids,
  });
  const returns = ids.map((minion, index) => {
    const result = index % 1000 !== 999;
    const state = {
      result,
      comment: result ? 'Running' : 'No such unit',
      changes: {},
      duration: index,
      __run_num__: 0,
    };
    const returned = dict({ return: { 'service_|-nginx_|-nginx_|-running': state }, retcode: result ? 0 : 2 });
    return store.addReturn({ jid, minion, result: returned, receivedAt: Date.now() });
  });
  await Promise.all(returns).finally(() => store.close());
}
