import { spawn } from 'node:child_process';
import { closeSync, fstatSync, readSync, writeSync } from 'node:fs';
import { anonymousFile, bundlePath, processStatus, sleepSync } from '@brine/host';
import { CommandError, type Context, type SpawnedCall } from '@brine/plugin';
import { type Dict, dict, pack, unpack, type Value } from '@brine/values';
import { resultFromValue } from './call.ts';

/** Where a spawned call finds its request, and leaves its result. */
export const SPAWNED_CALL_FD = { request: 3, result: 4 } as const;

const POLL_MS = 2;

/** The caller's event loop does not turn while it runs, so both directions use files rather than pipes. */
export function spawnCall(context: Context, name: string, args: readonly Value[], kwargs?: Dict): SpawnedCall {
  const { opts, grains, pillar, job } = context;
  const hasMaster = context.master !== undefined;
  const [request, result] = [anonymousFile(), anonymousFile()];
  const bytes = pack(dict({ opts, grains, pillar, parent: job.publication, hasMaster, name, args, kwargs }), 'exact');
  for (let done = 0; done < bytes.length; ) done += writeSync(request, bytes, done, bytes.length - done, done);
  const child = spawn(process.execPath, [bundlePath('spawned-call')], {
    stdio: ['ignore', 'ignore', 'inherit', request, result],
  });
  closeSync(request);
  child.on('error', (error) => context.log.error(`Cannot start a process for ${name}: ${error.message}`)).unref();
  const done = (): boolean => child.pid === undefined || processStatus(child.pid) === undefined;
  let reply: Buffer | undefined;
  return {
    done,
    wait() {
      while (!reply && !done()) sleepSync(POLL_MS);
      reply ??= readAndClose(result);
      if (reply.length === 0) throw new CommandError(`The process that ran ${name} ended without a result`);
      const { value, error } = resultFromValue(unpack(reply, { dialect: 'exact' }) as Dict);
      if (error) throw error;
      return value;
    },
  };
}

function readAndClose(fd: number): Buffer {
  const bytes = Buffer.alloc(fstatSync(fd).size);
  for (let done = 0; done < bytes.length; ) done += readSync(fd, bytes, done, bytes.length - done, done);
  closeSync(fd);
  return bytes;
}
