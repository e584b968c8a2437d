import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadMasterConfig } from '@brine/config';
import { askDaemon } from '@brine/events';
import { bundlePath, MAX_OUTPUT_BYTES, statIfExists } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Dict, pack, textAt, unpack, type Value } from '@brine/values';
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

/** The options of the master whose configuration lies beside a minion's. */
export function masterBeside(minionOpts: Dict): Dict {
  const configDir = dirname(textAt(minionOpts, 'conf_file') ?? '');
  if (['master', 'master.d'].some((name) => statIfExists(join(configDir, name))))
    return loadMasterConfig({ configDir }).opts;
  throw new CommandError(`This works only on the master's host, and ${configDir} holds no master's configuration`);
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
