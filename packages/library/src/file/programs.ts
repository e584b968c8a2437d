import { runProgram, which } from '@brine/host';
import { stripEnd } from '@brine/values';
import type { CommandResult } from '../cmd/execute.ts';

/** Runs a program, and reports on it as `cmd.run_all` does. */
export function runReported(program: string, args: readonly string[]): CommandResult {
  const { pid, status, stdout, stderr } = runProgram(which(program) ?? program, args);
  return { pid, retcode: status, stdout: stripEnd(stdout), stderr: stripEnd(stderr) };
}
