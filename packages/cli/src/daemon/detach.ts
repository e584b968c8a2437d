import { spawn } from 'node:child_process';
import { UserError } from '@brine/host';

const MARKER = 'BRINE_DETACHED';

/** Whether this process is the one that `detach` started. The answer is not passed on to its own children. */
export function wasDetached(): boolean {
  const detached = process.env[MARKER] !== undefined && process.send !== undefined;
  delete process.env[MARKER];
  return detached;
}

interface Report {
  readonly fault?: string;
  readonly exitCode?: number;
}

/** Starts this command again in the background, and waits to hear that it is up, so that a fault is seen at once. */
export function detach(moreFlags: readonly string[] = []): Promise<void> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1).toSpliced(1, 0, ...moreFlags)], {
    detached: true,
    env: { ...process.env, [MARKER]: '1' },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return new Promise((resolve, reject) => {
    child.on('message', ({ fault, exitCode }: Report) => (fault ? reject(new UserError(fault, exitCode)) : resolve()));
    child.on('error', reject);
    child.on('close', (status) => reject(new UserError(`The daemon exited with status ${status} as it started`)));
  });
}

/** Tells the waiting command how the start went. Only the first report is heard. */
export function reportStart(report: Report = {}): Promise<void> {
  return new Promise((resolve) => {
    if (!process.connected) resolve();
    else process.send?.(report, () => resolve());
  });
}
