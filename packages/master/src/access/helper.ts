import { execFile } from 'node:child_process';

const TIMEOUT_MS = 25_000;

/** Runs a program that checks a password, and gives its output. The secret goes by standard input, where `ps` cannot see it. */
export function askHelper(program: string, args: readonly string[], input: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = error.killed ? `no answer in ${TIMEOUT_MS / 1000} s` : stderr.trim().split('\n').at(-1);
      reject(new Error(`${program}: ${cause || error.code}`));
    });
    // A helper that ends early is reported above.
    child.stdin?.on('error', () => {}).end(input);
  });
}
