import { localFileClient, remoteFileClient } from '@brine/fileserver';
import { listedSubjects, runnerManual } from '@brine/library';
import type { Context } from '@brine/plugin';
import { createRenderer } from '@brine/render';
import { runners } from '@brine/runner';
import type { Dict } from '@brine/values';
import type { Toolkit } from './context.ts';
import { JobExtensions } from './extensions/extensions.ts';
import { buildRegistries } from './registries.ts';
import { usesLocalFiles } from './sources.ts';
import { spawnCall } from './spawn-call.ts';

/** Everything that a job can use. `root` gives the job's context, once there is one. */
export function fullToolkit(opts: Dict, root: () => Context): Toolkit {
  const extensions = new JobExtensions(opts, root);
  return {
    ...buildRegistries([...listedSubjects, runnerManual(runners)], opts, extensions),
    extensions,
    openFiles: (jobOpts, master, log) =>
      master && !usesLocalFiles(jobOpts)
        ? remoteFileClient(master, jobOpts)
        : localFileClient(jobOpts, 'file_roots', log),
    createRenderer,
    spawnCall,
  };
}
