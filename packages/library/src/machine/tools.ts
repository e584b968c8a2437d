import { type RunResult, which } from '@brine/host';
import type { Context } from '@brine/plugin';
import { isSystemdRunning, runTool } from '../service/tools.ts';

/** An `unavailable` check for what cannot work without a program. */
export function needs(program: string): () => string | undefined {
  return () => (which(program) ? undefined : `${program} is not installed`);
}

/** Whether one of systemd's tools can work: in a container it is often installed with no systemd to talk to. */
export function usesSystemd(tool: string): boolean {
  return isSystemdRunning() && which(tool) !== undefined;
}

export function combinedOutput({ stdout, stderr }: RunResult): string {
  return [stdout, stderr].filter(Boolean).join('\n');
}

/** For a function that returns whatever a tool prints. The tool's failure is the job's. */
export function printedBy(context: Context, words: readonly string[]): string {
  const result = runTool(context, words);
  if (result.status !== 0) context.job.retcode = result.status;
  return combinedOutput(result);
}
