import { FileServer, receiveFile } from '@brine/fileserver';
import type { Tasks } from '@brine/runtime';
import { type Dict, dict } from '@brine/values';

let server: FileServer | undefined;

/** What the master's file workers do. Hashing and listing a large tree would stall the daemon. */
export const fileTasks: Tasks = {
  file(argument, { setup, log }) {
    const [command, load] = argument as [string, Dict];
    server ??= new FileServer(setup as Dict, log);
    return server.handle(command, load);
  },
  /** What a state run starts from: the environments, and the revision of gitfs that they are of. */
  stateRun(_, { setup, log }) {
    server ??= new FileServer(setup as Dict, log);
    const revision = server.pin();
    return [server.handle('_file_envs', dict({ revision })), revision ?? null];
  },
  upload(argument, { setup, log }) {
    const [id, load] = argument as [string, Dict];
    return receiveFile(setup as Dict, id, load, log);
  },
};
