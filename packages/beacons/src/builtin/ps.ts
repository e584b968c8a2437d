import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { processStatus } from '@brine/host';
import { Dict, dictAt, str, type Value } from '@brine/values';
import type { DaemonBeacon } from '../beacon.ts';
import { strayKeys } from '../entry.ts';
import { procText } from './figures.ts';

/** The kernel cuts a process's name off at this length. */
const NAME_LIMIT = 15;
/** So many processes are read, and then the daemon gets a turn. */
const SLICE = 100;

function shortNameOf(pid: string): string {
  try {
    return procText(`${pid}/comm`).slice(0, -1);
  } catch {
    // It has ended, or is hidden from this user.
    return '';
  }
}

async function fullNameOf(pid: string, short: string): Promise<string> {
  if (short.length < NAME_LIMIT) return short;
  // This read waits for as long as the process is stuck in a page fault.
  const commandLine = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
  const words = commandLine.replace(/\0+$/, '');
  const longer = basename(words.split(words.includes('\0') ? '\0' : ' ')[0] ?? '');
  return longer.startsWith(short) ? longer : short;
}

/** The names of the living processes that might be among `wanted`. */
async function findRunning(wanted: readonly string[]): Promise<Set<string>> {
  const [shortNames, running] = [new Set(wanted.map((name) => name.slice(0, NAME_LIMIT))), new Set<string>()];
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  for (const [index, pid] of pids.entries()) {
    if (index % SLICE === SLICE - 1) await setImmediate();
    const short = shortNameOf(pid);
    if (shortNames.has(short) && processStatus(Number(pid))) running.add(await fullNameOf(pid, short));
  }
  return running;
}

function findingOf(sought: Value, isRunning: boolean): Value | undefined {
  if (sought === 'running') return isRunning ? 'Running' : undefined;
  if (isRunning) return undefined;
  return sought === 'stopped' ? 'Stopped' : false;
}

export const ps: DaemonBeacon = {
  fault(settings) {
    if (!settings.has('processes')) return 'Configuration for ps beacon requires processes.';
    return dictAt(settings, 'processes') ? undefined : 'Processes for ps beacon must be a dictionary.';
  },
  warnings: (settings) => strayKeys(settings, 'processes'),
  open: (settings) => ({
    async poll() {
      const processes = settings.get('processes') as Dict;
      const running = await findRunning(processes.keys().map(str));
      return [...processes].flatMap(([name, sought]) => {
        const finding = findingOf(sought, running.has(str(name)));
        return finding === undefined ? [] : [new Dict([[name, finding]])];
      });
    },
  }),
};
