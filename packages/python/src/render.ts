import type { Context, PythonTemplate } from '@brine/plugin';
import { SourceError, type Value } from '@brine/values';
import { PythonError, type PythonJob } from './job.ts';

/** Gives what the file's `run()` returns. A fault is placed at the file's own line. */
export function renderPython(job: PythonJob, context: Context, template: PythonTemplate): Value {
  const { source, file, localPath = file, variables } = template;
  try {
    return job.run(context, 'render', [source, localPath, variables]);
  } catch (error) {
    const isRaised = error instanceof PythonError;
    const line = (isRaised && error.places.findLast(([path]) => path === localPath)?.[1]) || 1;
    // The log shows only a message's first line.
    const trace = isRaised ? error.traceback.trimEnd() : '';
    throw new SourceError(isRaised ? `${error.kind}\n${trace}` : (error as Error).message, { file, line, column: 1 });
  }
}
