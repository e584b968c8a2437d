import { CommandError } from '@brine/plugin';
import type { Value } from '@brine/values';
import { PythonProcess } from './process.ts';

/** The `python3` child of this process: started on first need, replaced if it dies, and retired when idle. */
export class Interpreter {
  private static readonly all = new Map<string, Interpreter>();
  private readonly command: readonly [string, ...string[]];
  private running: PythonProcess | undefined;
  private retirement: NodeJS.Timeout | undefined;
  private depth = 0;
  /** Jobs that have ended, of which the process has not yet been told. */
  private finished: number[] = [];

  private constructor(command: readonly [string, ...string[]]) {
    this.command = command;
  }

  static for(command: readonly [string, ...string[]]): Interpreter {
    const key = command.join('\0');
    const interpreter = Interpreter.all.get(key) ?? new Interpreter(command);
    Interpreter.all.set(key, interpreter);
    return interpreter;
  }

  /** Timers run only between a worker's tasks, so the process is never retired in the middle of a job. */
  use<T>(idleMs: number, work: (process: PythonProcess, finished: Value[]) => T): T {
    if (!this.running || (this.depth === 0 && !this.running.isAlive)) {
      this.retire();
      const [program, ...args] = this.command;
      this.running = new PythonProcess(program, args);
    }
    clearTimeout(this.retirement);
    this.depth++;
    try {
      return work(this.running, this.finished.splice(0));
    } finally {
      if (--this.depth === 0 && Number.isFinite(idleMs))
        this.retirement = setTimeout(() => this.retire(), idleMs).unref();
    }
  }

  finish(job: number): void {
    if (this.running) this.finished.push(job);
  }

  /** Gives up a process that has stopped answering, and gives the error for the call that was under way. */
  lost(process: PythonProcess, limit: number): CommandError {
    const output = process.takeOutput();
    process.close();
    if (process === this.running) this.retire();
    const late = /^Timeout \([\d:.]+\)!\n/m;
    const what = late.test(output)
      ? `Python took more than ${limit} s (python_call_timeout), and was stopped`
      : 'Python ended without an answer';
    const ownFrames = /^ {2}File ".*\/(?:brine_bridge\/\w+|python\/main)\.py".*\n?/gm;
    return new CommandError(`${what}${output && `:\n${output.replace(late, '').replace(ownFrames, '').trimEnd()}`}`);
  }

  private retire(): void {
    this.running?.close();
    this.running = undefined;
    this.finished = [];
  }
}
