import { FileServer, receiveFile } from '@brine/fileserver';
import type { Tasks } from '@brine/runtime';
import type { Dict } from '@brine/values';

let server: FileServer | undefined;

/** What the master's file workers do. Hashing and listing a large tree would stall the daemon. */
export const fileTasks: Tasks = {
  file(argument, { setup, log }) {
    const [command, load] = argument as [string, Dict];
    server ??= new FileServer(setup as Dict, log);
    return server.handle(command, load);
  },
  upload(argument, { setup, log }) {
    const [id, load] = argument as [string, Dict];
    return receiveFile(setup as Dict, id, load, log);
  },
};
