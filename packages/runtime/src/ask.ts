import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { askDaemon } from '@brine/events';
import { MAX_OUTPUT_BYTES } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Dict, pack, unpack, type Value } from '@brine/values';
import { bundlePath } from './bundles.ts';
import { asPyError, failedCall, resultFromValue, resultToValue } from './call.ts';

/** Synchronous code cannot use a socket, so under `salt-call` a short-lived process asks the daemon. */
export function askFromOutside(opts: Dict, service: string, argument: Value): Value {
  const input = pack([opts, service, argument], 'exact');
  const { stdout } = spawnSync(process.execPath, [bundlePath('ask-daemon')], { input, maxBuffer: MAX_OUTPUT_BYTES });
  if (!stdout?.length) throw new CommandError(`Could not ask the daemon for ${service}`);
  const { value, error } = resultFromValue(unpack(stdout, { dialect: 'exact' }) as Dict);
  if (error) throw error;
  return value;
}

/** That process. */
export async function relayQuestion(): Promise<void> {
  const [opts, service, argument] = unpack(readFileSync(0), { dialect: 'exact' }) as [Dict, string, Value];
  const result = await askDaemon(opts, service, argument).then(
    (value) => ({ value, retcode: 0, success: true }),
    (error) => failedCall(asPyError(error)),
  );
  writeFileSync(1, pack(resultToValue(result), 'exact'));
}
