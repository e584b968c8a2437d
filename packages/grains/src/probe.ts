import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram, which } from '@brine/host';

/** What grains are read from. Whatever is missing, unreadable or failing gives nothing: it costs one grain at most. */
export interface Probe {
  read(path: string, encoding?: 'latin1'): string | undefined;
  list(path: string): string[];
  exists(path: string): boolean;
  /** The output of a program that is installed and succeeds. */
  run(program: string, ...args: string[]): string | undefined;
}

const PROGRAM_TIMEOUT_SECONDS = 5;

export function hostProbe(root = '/'): Probe {
  return {
    read: (path, encoding) => attempt(() => readFileSync(join(root, path), encoding ?? 'utf8')),
    list: (path) => attempt(() => readdirSync(join(root, path))) ?? [],
    exists: (path) => existsSync(join(root, path)),
    run(program, ...args) {
      const path = which(program);
      const result = path && attempt(() => runProgram(path, args, { timeoutSeconds: PROGRAM_TIMEOUT_SECONDS }));
      return result && result.status === 0 ? result.stdout.trimEnd() : undefined;
    },
  };
}

export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function fieldsOf(line: string): string[] {
  return line.split(/\s+/).filter(Boolean);
}

/** The `name: value` lines of a file such as /proc/cpuinfo. */
export function labelledLines(text: string | undefined): [string, string][] {
  return (text ?? '').split('\n').flatMap((line) => {
    const [label = '', value] = line.split(':', 2);
    return value === undefined ? [] : [[label.trim(), value.trim()]];
  });
}
