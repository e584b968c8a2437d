import { type RunResult, runProgram, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { type Dict, str } from '@brine/values';
import type { Root } from './database.ts';

export function requireProgram(name: string): string {
  const path = which(name);
  if (!path) throw new CommandError(`Command '${name}' cannot be found`);
  return path;
}

/** An option with its value, or nothing when the value is not set. */
export function option(flag: string, value: string | number | null): string[] {
  return value === null ? [] : [flag, String(value)];
}

export function switches(flags: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(flags).filter((flag) => flags[flag]);
}

/** Logs and remembers why programs failed, so that a state can say so. */
export class Complaints {
  protected readonly context: Context;
  private readonly complaints = new Set<string>();

  constructor(context: Context) {
    this.context = context;
  }

  get hasFailed(): boolean {
    return this.complaints.size > 0;
  }

  /** As in Salt, a program's failure becomes the job's return code. */
  judge(program: string, { status, stderr }: RunResult): boolean {
    if (status !== 0) this.context.job.retcode = status;
    return status === 0 || this.refuse(stderr.trim().split('\n\n', 1)[0] || `${program} exited with status ${status}`);
  }

  refuse(complaint: string): false {
    this.context.log.error(complaint);
    this.complaints.add(complaint);
    return false;
  }

  /** A state's comment, and below it whatever went wrong. */
  explain(comment: string): string {
    return [comment, ...this.complaints].join('\n');
  }
}

/** Runs `useradd` and its kin. */
export class AccountTools extends Complaints {
  readonly root: Root;

  constructor(context: Context, root: Root = null) {
    super(context);
    this.root = root;
  }

  run(program: string, options: readonly string[], name: string): boolean {
    return this.judge(program, this.attempt(program, [...options, '--', name]));
  }

  attempt(program: string, args: readonly string[], input?: string): RunResult {
    return runProgram(requireProgram(program), [...option('--root', this.root), ...args], { input });
  }
}

/** The body of a dry run's comment. */
export function listChanges(changes: Dict): string {
  return [...changes].map(([key, value]) => `${str(key)}: ${str(value)}\n`).join('');
}
