import { configuredRemotes, fetchRemote, type GitRole, type Remote } from '@brine/fileserver';
import type { Tasks } from '@brine/runtime';
import type { Dict } from '@brine/values';

/** What the master's git workers do. */
export const gitTasks: Tasks = {
  fetch(argument, { setup, log }) {
    const [role, folder] = argument as [GitRole, string];
    return fetchRemote(
      configuredRemotes(setup as Dict, role).find((remote) => remote.folder === folder) as Remote,
      log,
    );
  },
};
