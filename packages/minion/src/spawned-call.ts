import { readFileSync, writeFileSync } from 'node:fs';
import { openLog } from '@brine/config';
import { type CallResult, resultToValue, runCall, SPAWNED_CALL_FD } from '@brine/runtime';
import { type Dict, pack, unpack } from '@brine/values';
import { readCall } from './call-request.ts';
import { Caller } from './caller.ts';

/** The other end of `Context.spawnCall`. */
export async function serveSpawnedCall(): Promise<void> {
  const request = unpack(readFileSync(SPAWNED_CALL_FD.request), { dialect: 'exact' }) as Dict;
  const part = (name: string): Dict => request.get(name) as Dict;
  const data = { opts: part('opts'), grains: part('grains'), pillar: part('pillar') };
  const log = openLog(data.opts, { console: true });
  let result: CallResult;
  if (request.get('hasMaster')) {
    const caller = new Caller(data.opts, log, data);
    result = await caller.call(readCall(request)).finally(() => caller.close());
  } else result = runCall({ ...readCall(request), data, log });
  writeFileSync(SPAWNED_CALL_FD.result, pack(resultToValue(result), 'exact'));
}
