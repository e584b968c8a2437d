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

const LISTEN_FAULTS = new Map([
  ['EADDRINUSE', 'the address is in use. Is another master running?'],
  ['EADDRNOTAVAIL', "this host has no such address. Check the 'interface' option."],
  ['EACCES', 'permission denied'],
]);
