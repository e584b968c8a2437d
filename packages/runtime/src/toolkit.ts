import { localFileClient, remoteFileClient } from '@brine/fileserver';
import { runnerManual, subjects } from '@brine/library';
import { createRenderer } from '@brine/render';
import { runners } from '@brine/runner';
import type { Dict } from '@brine/values';
import type { Toolkit } from './context.ts';
import { buildRegistries } from './registries.ts';
import { usesLocalFiles } from './sources.ts';
import { spawnCall } from './spawn-call.ts';

/** Everything that a job can use. */
export function fullToolkit(opts: Dict): Toolkit {
  return {
    ...buildRegistries([...subjects, runnerManual(runners)], opts),
    openFiles: (jobOpts, master) =>
      master && !usesLocalFiles(jobOpts) ? remoteFileClient(master, jobOpts) : localFileClient(jobOpts),
    createRenderer,
    spawnCall,
  };
}
