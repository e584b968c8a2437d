import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './paths.ts';

/** Runs the fault suite. The logs of a run that `mustFail` are not kept. */
export function faults(args: string, { mustFail = false } = {}) {
  return new Promise<{ passed: boolean; output: string }>((resolve) => {
    execFile(join(ROOT, 'scripts/faults/run'), args.split(' '), (error, stdout, stderr) => {
      const logs = /logs are in (\S+)/.exec(stderr)?.[1];
      if (logs && mustFail) rmSync(logs, { recursive: true });
      resolve({ passed: !error, output: stdout + stderr });
    });
  });
}
