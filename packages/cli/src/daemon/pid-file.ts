import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage, type Logger, pidInFile, UserError, writeFileAtomic } from '@brine/host';

/** Records this process in `path`, unless a daemon of the same kind is there. Gives the way to undo it. */
export function claimPidFile(path: string, name: string, log: Logger): () => void {
  const other = pidInFile(path, name);
  if (other && other !== process.pid) {
    throw new UserError(`${name} is already running, with pid ${other} (${path})`);
  }
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
    writeFileAtomic(path, String(process.pid), { mode: 0o644, durable: false });
  } catch (error) {
    log.warning(`Cannot write the pid file ${path}: ${errorMessage(error)}`);
    return () => {};
  }
  return () => {
    try {
      rmSync(path, { force: true });
    } catch (error) {
      // Usual after giving up root. The next start sees that the pid is stale.
      log.debug(`Cannot remove the pid file: ${errorMessage(error)}`);
    }
  };
}
