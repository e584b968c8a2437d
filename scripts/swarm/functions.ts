import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Dict, dict, type Fields, type Value } from '@brine/values';

export interface Caller {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
  /** The publications whose returns the master has not acknowledged, by jid. */
  readonly open: ReadonlyMap<string, Dict>;
  fire(tag: string, data: Value): Promise<unknown>;
}

/** What `swarm.text BYTES` returns: different for each minion, and easy to check. */
export function swarmText(id: string, bytes: number): string {
  return createHash('shake128', { outputLength: bytes }).update(id).digest('base64').slice(0, bytes);
}

const FUNCTIONS = new Map<string, (caller: Caller, args: readonly Value[]) => Value | Promise<Value>>([
  ['test.ping', () => true],
  ['test.echo', (_, [text = null]) => text],
  ['test.sleep', (_, [seconds]) => delay(Number(seconds) * 1000, true)],
  ['grains.items', ({ grains }) => grains],
  ['pillar.items', ({ pillar }) => pillar],
  ['event.send', ({ fire }, [tag, data = new Dict()]) => fire(String(tag), data).then(() => true)],
  [
    'saltutil.find_job',
    ({ open }, [jid]) =>
      open
        .get(String(jid))
        ?.copy()
        .update(dict({ pid: 0 })) ?? new Dict(),
  ],
  ['swarm.text', ({ id }, [bytes]) => swarmText(id, Number(bytes))],
]);

export async function call(caller: Caller, fun: string, args: readonly Value[]): Promise<Fields> {
  const body = FUNCTIONS.get(fun);
  if (!body) return { success: false, return: `'${fun}' is not available.`, retcode: 254 };
  try {
    return { success: true, return: await body(caller, args), retcode: 0 };
  } catch (error) {
    return { success: false, return: `ERROR: ${error}`, retcode: 1 };
  }
}
