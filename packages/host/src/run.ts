import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { statIfExists } from './files.ts';

export interface RunOptions {
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly input?: string | Uint8Array;
  readonly timeoutSeconds?: number;
}

export interface RunResult {
  readonly pid: number;
  /** The exit status, or -1 if a signal ended the program. */
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end in the C locale. No shell is involved, so arguments stay inert. */
export function runProgram(program: string, args: readonly string[], options: RunOptions = {}): RunResult {
  const child = spawnSync(program, args, {
    cwd: options.cwd,
    env: { ...process.env, LC_ALL: 'C', LANGUAGE: 'C', ...options.env },
    input: options.input,
    timeout: options.timeoutSeconds === undefined ? undefined : Math.ceil(options.timeoutSeconds * 1000),
    maxBuffer: MAX_OUTPUT_BYTES,
    encoding: 'utf8',
  });
  // A program may exit without reading its input.
  if (child.error && (child.error as NodeJS.ErrnoException).code !== 'EPIPE') throw child.error;
  return { pid: child.pid, status: child.status ?? -1, stdout: child.stdout, stderr: child.stderr };
}

/** The most output that is kept from one program. */
export const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

const SYSTEM_PATH = ['/sbin', '/bin', '/usr/sbin', '/usr/bin', '/usr/local/bin'];

/** Finds a program on PATH or in the system's usual folders. */
export function which(program: string): string | undefined {
  if (program.includes('/')) return isExecutable(program) ? program : undefined;
  const folders = [...(process.env.PATH ?? '').split(':').filter(Boolean), ...SYSTEM_PATH];
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statIfExists(path)?.isFile() ?? false;
  } catch {
    return false;
  }
}
