import { localFileClient, remoteFileClient } from '@brine/fileserver';
import { subjects } from '@brine/library';
import { createRenderer } from '@brine/render';
import type { Dict } from '@brine/values';
import type { Toolkit } from './context.ts';
import { buildRegistries } from './registries.ts';
import { usesLocalFiles } from './sources.ts';
import { spawnCall } from './spawn-call.ts';

/** Everything that a job can use. */
export function fullToolkit(opts: Dict): Toolkit {
  return {
    ...buildRegistries(subjects, opts),
    openFiles: (jobOpts, master) =>
      master && !usesLocalFiles(jobOpts) ? remoteFileClient(master, jobOpts) : localFileClient(jobOpts),
    createRenderer,
    spawnCall,
  };
}
