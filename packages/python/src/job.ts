import { errorMessage, LOG_LEVELS, type LogLevel } from '@brine/host';
import type { Context, StateContext } from '@brine/plugin';
import { type Dict, dict, numberAt, PyError, textAt, truthy, type Value } from '@brine/values';
import { Interpreter } from './interpreter.ts';
import type { PythonProcess } from './process.ts';

/** An exception that Python raised. Unless it is one that Salt expects, its message is its traceback. */
export class PythonError extends PyError {
  readonly traceback: string;
  /** The file and line of each frame, outermost first. */
  readonly places: readonly (readonly [file: string, line: number])[];

  constructor([kind, message, traceback, places]: Value[]) {
    super(kind as string, message as string);
    this.traceback = traceback as string;
    this.places = (places as unknown as { items: [string, number] }[]).map(({ items }) => items);
  }
}

/** What Python may ask for. `context` is that of the call which it is answering. */
export type Services = Readonly<Record<string, (context: Context, args: Value[]) => Value>>;

export interface PythonSetting {
  readonly opts: Dict;
  /** The path of `main.py`. */
  readonly program: string;
  readonly services: Services;
  /** Folders that extensions import from. */
  readonly utils: readonly string[];
  /** All the folders of extensions. */
  readonly roots: readonly string[];
  print(context: Context, line: string): void;
  /** What Python is told of an exception that a service threw. */
  explain(thrown: unknown): PyError;
}

const LEVELS = (Object.keys(LOG_LEVELS) as LogLevel[]).filter((level) => level !== 'quiet').reverse();

let lastId = 0;

/** One job's use of Python. It has modules and a `__context__` of its own there. */
export class PythonJob {
  private readonly id = ++lastId;
  private readonly setting: PythonSetting;
  private readonly interpreter: Interpreter;
  private readonly ids = new WeakMap<Dict, number>();
  private generation = 0;
  /** The process that has this job's setting. */
  private prepared: PythonProcess | undefined;
  private isLasting = false;

  constructor(setting: PythonSetting) {
    const { opts, program } = setting;
    const flags = truthy(opts.get('python_long_tail')) ? ['--long-tail'] : [];
    this.setting = setting;
    this.interpreter = Interpreter.for([textAt(opts, 'python_interpreter') ?? 'python3', program, ...flags]);
  }

  /** Its modules are run again on their next use. */
  reload(): void {
    this.generation++;
    this.prepared = undefined;
  }

  /** Keeps the job's modules and `__context__` from one of the worker's tasks to the next. */
  keep(): void {
    this.isLasting = true;
  }

  /** Runs one of the operations in operations.py. `limit` is in seconds, and 0 is none. */
  run(context: Context, operation: string, args: Value[], limit = this.limit): Value {
    const idleMs = (numberAt(this.setting.opts, 'worker_idle_timeout') ?? 20) * 1000;
    // Grains and pillar may be made on first use, by calls of their own.
    const view = this.viewOf(context);
    return this.interpreter.use(this.isLasting ? Number.POSITIVE_INFINITY : idleMs, (python, finished) => {
      const { saltenv, low } = context as Partial<StateContext>;
      const state = low ? { saltenv, low } : null;
      const frame = { job: this.id, finished, view, state, limit, umask: currentUmask() };
      python.send(['call', operation, args, dict({ ...frame, setting: this.prepare(python, context) })]);
      const [kind, retcode, ...rest] = this.awaitAnswer(python, context, limit);
      const output = python.takeOutput();
      if (output) context.log.info(`Python wrote: ${output}`);
      context.job.retcode = retcode as number;
      if (kind === 'error') throw new PythonError(rest);
      return rest[0] as Value;
    });
  }

  get limit(): number {
    return numberAt(this.setting.opts, 'python_call_timeout') ?? 0;
  }

  private prepare(python: PythonProcess, { log }: Context): Value {
    if (this.prepared === python) return null;
    this.prepared = python;
    // A job's code is synchronous, so by the next turn of the event loop it has ended.
    setImmediate(() => this.isLasting || this.interpreter.finish(this.id)).unref();
    const { utils, roots } = this.setting;
    return dict({ environment: { ...process.env }, folder: process.cwd(), level: log.quietBelow, utils, roots });
  }

  private awaitAnswer(python: PythonProcess, context: Context, limit: number): Value[] {
    for (;;) {
      const message = python.receive();
      if (!message) throw this.interpreter.lost(python, limit);
      const [kind, ...rest] = message;
      if (kind === 'call') this.serve(python, context, rest as [string, Value[], number]);
      else if (kind === 'print') this.setting.print(context, rest[0] as string);
      else if (kind === 'log') {
        const [rank, name, text] = rest as [number, string, string];
        context.log.sink({ level: LEVELS.find((level) => LOG_LEVELS[level] <= rank) ?? 'all', name, message: text });
      } else return message;
    }
  }

  private serve(python: PythonProcess, context: Context, [name, args, retcode]: [string, Value[], number]): void {
    context.job.retcode = retcode;
    try {
      const value = (this.setting.services[name] as Services[string])(context, args);
      python.send(['value', this.viewOf(context), value]);
    } catch (thrown) {
      const { kind } = this.setting.explain(thrown);
      python.send(['error', this.viewOf(context), kind, errorMessage(thrown)]);
    }
  }

  /** Options, grains and pillar go by number. Python fetches each when an extension first reads it. */
  private viewOf({ opts, grains, pillar, job }: Context): Dict {
    const idOf = (data: Dict): number => {
      if (!this.ids.has(data)) this.ids.set(data, ++lastId);
      return this.ids.get(data) as number;
    };
    const { generation } = this;
    return dict({ opts: idOf(opts), grains: idOf(grains), pillar: idOf(pillar), retcode: job.retcode, generation });
  }
}

function currentUmask(): number {
  const umask = process.umask(0o077);
  process.umask(umask);
  return umask;
}
