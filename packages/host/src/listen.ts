import { rmSync } from 'node:fs';
import type { ListenOptions, Server } from 'node:net';
import { errorCode, errorMessage, UserError } from './errors.ts';

/** Starts a server. `option` is the config key that the operator would change if that fails. */
export function listen(server: Server, options: ListenOptions, option: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const refuse = (error: Error): void => {
      const place = options.path ?? `${options.host}:${options.port}`;
      const cause = LISTEN_FAULTS.get(errorCode(error) ?? '') ?? errorMessage(error);
      reject(new UserError(`Cannot listen on ${place} (${option}): ${cause}`));
    };
    server.once('error', refuse);
    server.listen(options, () => {
      server.off('error', refuse);
      resolve();
    });
  });
}

/** Starts a server on a socket file that is not open to other users even for a moment. */
export function listenPrivately(server: Server, path: string): Promise<void> {
  rmSync(path, { force: true });
  // The file is created before `listen` returns.
  const umask = process.umask(0o177);
  const listening = listen(server, { path }, 'sock_dir');
  process.umask(umask);
  return listening;
}

const LISTEN_FAULTS = new Map([
  ['EADDRINUSE', 'the address is in use. Is another master running?'],
  ['EADDRNOTAVAIL', "this host has no such address. Check the 'interface' option."],
  ['EACCES', 'permission denied'],
]);
