import { type Context, createContext, Script } from 'node:vm';
import { PyError } from './model.ts';

const LIMIT_SECONDS = 2;
/** Work that got less of a processor than this was not slow: its process was suspended. */
const SUSPENDED_BELOW_MS = 20;

/** Matching was stopped, so it is not known whether the pattern matches. */
export class MatchTimeout extends PyError {
  constructor(subject: string) {
    super('TimeoutError', `Matching ${subject} took more than ${LIMIT_SECONDS} seconds`);
  }
}

let runner: { script: Script; context: Context } | undefined;
let isLimited = false;

/**
 * Runs matching whose patterns or texts come from users: one that backtracks without end must not stop a daemon.
 * `work` may be cut off anywhere, without its `finally` blocks, or run twice, so it must change nothing.
 * Each call starts a thread, so put it around a loop. Calls within it cost nothing, and share its limit.
 */
export function withinTimeLimit<T>(subject: string | (() => string), work: () => T): T {
  if (isLimited) return work();
  const before = processorMs();
  const outcome = attempt(work) ?? (processorMs() - before < SUSPENDED_BELOW_MS ? attempt(work) : undefined);
  if (!outcome) throw new MatchTimeout(typeof subject === 'string' ? subject : subject());
  return outcome.value;
}

/** The processor time that this process has used. */
export function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function attempt<T>(work: () => T): { value: T } | undefined {
  runner ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = runner;
  [context.work, isLimited] = [work, true];
  try {
    return { value: script.runInContext(context, { timeout: LIMIT_SECONDS * 1000, displayErrors: false }) };
  } catch (error) {
    // This error is made in the script's context, so it is no instance of our `Error`.
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    [context.work, isLimited] = [undefined, false];
  }
}
