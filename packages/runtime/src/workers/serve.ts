import { writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { errorCode, LOG_LEVELS, Logger, PREFIX_BYTES, readExactly } from '@brine/host';
import { PyError, type Value } from '@brine/values';
import { asPyError } from '../call.ts';
import { CHANNEL_FD, decodeMessage, encodeMessage, type Message } from './messages.ts';

/** A worker's way to reach its daemon. */
export interface Daemon {
  /** The pool's `setup`. */
  readonly setup: Value;
  readonly log: Logger;
  /** Uses one of the task's services, and blocks until it has answered. */
  call(service: string, argument?: Value): Value;
  /** Uses one of the task's services without waiting. If that throws, the worker is killed. */
  tell(service: string, argument: Value): void;
  /** If the daemon goes away, this task runs to its end, and its calls go to `standIn`. Otherwise the worker exits. */
  outlive(standIn: Daemon['call']): void;
}

export type Tasks = Readonly<Record<string, (argument: Value, daemon: Daemon) => Value | Promise<Value>>>;

let standIn: Daemon['call'] | undefined;

/** A worker's main loop: runs one task at a time until the daemon hangs up. */
export async function serveTasks(tasks: Tasks): Promise<void> {
  const [quietBelow, setup] = (receive() as Message)[1] as [number, Value];
  const daemon: Daemon = {
    setup,
    log: new Logger(({ level, name, message }) => {
      if (LOG_LEVELS[level] >= quietBelow) send(['log', level, name, message]);
    }),
    tell: (service, argument) => send(['tell', service, argument]),
    call(service, argument = null) {
      send(['call', service, argument]);
      const answer = receive();
      if (!answer) return (standIn as Daemon['call'])(service, argument);
      if (answer[0] === 'error') throw new PyError(answer[1], answer[2]);
      return answer[1];
    },
    outlive(replacement) {
      standIn = replacement;
    },
  };
  const restore = rememberProcessState();
  for (;;) {
    const [, name, argument] = receive() as Message & { 0: 'call' };
    try {
      send(['value', await (tasks[name] as Tasks[string])(argument, daemon)]);
    } catch (thrown) {
      const { kind, message } = asPyError(thrown);
      send(['error', kind, message]);
    }
    standIn = undefined;
    restore();
    // Lets Node collect the programs that the task left running in the background.
    await setImmediate();
  }
}

/** A task may change these, and the next must not notice. */
function rememberProcessState(): () => void {
  const [environment, folder, umask] = [{ ...process.env }, process.cwd(), process.umask(0o077)];
  process.umask(umask);
  return () => {
    for (const name of Object.keys(process.env)) if (!Object.hasOwn(environment, name)) delete process.env[name];
    for (const name in environment) if (process.env[name] !== environment[name]) process.env[name] = environment[name];
    process.umask(umask);
    if (process.cwd() !== folder) process.chdir(folder);
  };
}

function send(message: Message): void {
  const bytes = encodeMessage(message);
  try {
    writeFileSync(CHANNEL_FD, bytes);
  } catch (error) {
    if (errorCode(error) !== 'EPIPE' && errorCode(error) !== 'ECONNRESET') throw error;
    hungUp();
  }
}

function hungUp(): undefined {
  if (!standIn) process.exit(0);
}

function receive(): Message | undefined {
  const prefix = readExactly(CHANNEL_FD, PREFIX_BYTES);
  const bytes = prefix && readExactly(CHANNEL_FD, prefix.readUInt32BE(0));
  return bytes ? decodeMessage(bytes) : hungUp();
}
