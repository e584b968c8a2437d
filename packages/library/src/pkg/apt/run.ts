import { type RunResult, sleepSync } from '@brine/host';
import type { Context } from '@brine/plugin';
import { runTool, type ToolOptions } from '../../service/tools.ts';
import { managerEnvironment } from '../environment.ts';
import type { ManagerOptions } from '../params.ts';

const NO_QUESTIONS = {
  APT_LISTBUGS_FRONTEND: 'none',
  APT_LISTCHANGES_FRONTEND: 'none',
  DEBIAN_FRONTEND: 'noninteractive',
  UCF_FORCE_CONFFOLD: '1',
};

/** dpkg refuses to work without these folders, which a service's PATH may lack. */
const ROOT_PATH = '/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin';

const LOCK_IS_TAKEN = /Could not get lock|lock was locked by another process|is locked by another process/;
const LOCK_WAIT_MS = 30 * 60_000;
const LONGEST_PAUSE_MS = 10_000;

/** Runs one of apt's or dpkg's programs, waiting while another, such as unattended-upgrades, has the lock. */
export function runApt(context: Context, words: string[], options: ManagerOptions, tool: ToolOptions = {}): RunResult {
  const PATH = [process.env.PATH, ROOT_PATH].filter(Boolean).join(':');
  const env = { PATH, ...NO_QUESTIONS, ...managerEnvironment(context, 'aptpkg', options) };
  const timeoutSeconds = options.timeout || undefined;
  const deadline = Date.now() + (timeoutSeconds ? timeoutSeconds * 1000 : LOCK_WAIT_MS);
  for (let pause = 250; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const result = runTool(context, words, { env, timeoutSeconds, ...tool });
    if (result.status === 0 || !LOCK_IS_TAKEN.test(result.stderr) || Date.now() + pause > deadline) return result;
    context.log.warning('Waiting for another program to release the package database');
    sleepSync(pause);
  }
}
