import { spawn } from 'node:child_process';
import type { Logger } from '@brine/host';

/** A master may wait for its database for any time, and systemd ends a service that is not ready within 90 s. */
const LONGEST_START_MS = 30_000;

/**
 * Gives the way to tell systemd that the daemon is up, for a unit of `Type=notify`. Node has no Unix datagram sockets, so
 * `systemd-notify` does it. Call this before giving up root, or systemd before 246 may not see whom the message is from.
 */
export function prepareReadyNotice(log: Logger): () => void {
  if (!process.env.NOTIFY_SOCKET) return () => {};
  const helper = spawn('/bin/sh', ['-c', 'read -r _ && exec systemd-notify --ready'], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Workers and jobs must not speak for the daemon.
  delete process.env.NOTIFY_SOCKET;
  const warn = (cause: string) => log.warning(`Cannot tell systemd that the daemon is up: ${cause}`);
  helper.on('error', (error) => warn(error.message));
  helper.stdin.on('error', (error) => warn(error.message));
  helper.on('exit', (status) => status && warn(`systemd-notify exited with status ${status}`));
  helper.unref();
  const notify = () => {
    if (!helper.stdin.writableEnded) helper.stdin.end('\n');
  };
  setTimeout(notify, LONGEST_START_MS).unref();
  return notify;
}
