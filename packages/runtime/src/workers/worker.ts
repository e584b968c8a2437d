import { type ChildProcess, spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { ByteQueue, bundlePath, type Logger, type LogLevel, signalTree } from '@brine/host';
import { PyError, type Value } from '@brine/values';
import { asPyError } from '../call.ts';
import { CHANNEL_FD, decodeMessage, encodeMessage, MAX_WORKER_MESSAGE_BYTES, type Message } from './messages.ts';

export interface Task {
  readonly name: string;
  readonly argument: Value;
  /** What the task may ask of this process while it runs. */
  readonly services?: Readonly<Record<string, (argument: Value) => Value | Promise<Value>>>;
  /** Past this the worker is killed. */
  readonly timeoutMs?: number;
  /** Called when its turn has come. If this throws, the task does not run. */
  confirm?(): void;
  /** Told which process has the task. */
  onAssigned?(pid: number): void;
  /** When the pool closes, the task is left to go on by itself. See `Daemon.outlive`. */
  readonly outlives?: boolean | undefined;
}

/** The worker's process ended before its task did. */
export class WorkerLostError extends Error {}

/** The task goes on, but this process will not hear how it ends. */
export class WorkerReleasedError extends Error {}

export interface WorkerOptions {
  /** The bundle that the worker runs. */
  readonly program: string;
  readonly log: Logger;
  /** Given to each worker once, at its start. */
  readonly setup?: Value;
}

/** The daemon's handle on one worker process. */
export class Worker {
  /** Settles once the process is gone. */
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private readonly channel: Duplex | undefined;
  private readonly log: Logger;
  private readonly input = new ByteQueue();
  private current: { task: Task; resolve(value: Value): void; reject(error: Error): void } | undefined;
  private fate: string | undefined;

  constructor({ program, log, setup = null }: WorkerOptions) {
    this.log = log;
    this.child = spawn(process.execPath, [bundlePath(program)], {
      stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
    });
    // There is no channel when the process could not be started.
    this.channel = this.child.stdio?.[CHANNEL_FD] as Duplex | undefined;
    this.channel?.on('data', (chunk: Buffer) => this.receive(chunk)).on('error', () => this.child.kill('SIGKILL'));
    this.send(['value', [log.quietBelow, setup]]);
    this.ended = new Promise((resolve) => {
      const end = (fate: string): void => {
        this.fate ??= fate;
        this.current?.reject(new WorkerLostError(this.fate));
        resolve();
      };
      this.child.on('error', (error) => end(`its process could not be started: ${error.message}`));
      this.child.on('close', (status, signal) =>
        end(signal ? `its process was ended by ${signal}` : `its process exited with status ${status}`),
      );
    });
  }

  get isUsable(): boolean {
    return this.fate === undefined;
  }

  async run(task: Task): Promise<Value> {
    const { timeoutMs } = task;
    if (this.child.pid !== undefined) task.onAssigned?.(this.child.pid);
    const timer = timeoutMs && setTimeout(() => this.kill(`it took more than ${timeoutMs / 1000} s`), timeoutMs);
    try {
      return await new Promise((resolve, reject) => {
        this.current = { task, resolve, reject };
        this.send(['call', task.name, task.argument]);
      });
    } finally {
      clearTimeout(timer);
      this.current = undefined;
    }
  }

  /** Lets an idle worker exit. Programs that it left in the background live on. */
  retire(): void {
    this.fate ??= 'it was retired';
    this.channel?.end();
  }

  /** Lets go of a worker whose task outlives the daemon. False for any other. */
  release(): boolean {
    if (!this.isUsable || !this.current?.task.outlives) return false;
    this.fate = 'it was released';
    this.current.reject(new WorkerReleasedError(this.fate));
    this.channel?.destroy();
    this.child.unref();
    return true;
  }

  /** Ends the worker and the programs that it is running. */
  kill(reason: string, signal: NodeJS.Signals = 'SIGKILL'): void {
    this.fate ??= reason;
    const { pid, exitCode, signalCode } = this.child;
    if (pid !== undefined && exitCode === null && signalCode === null) signalTree(pid, signal);
  }

  private send(message: Message): void {
    this.channel?.write(encodeMessage(message));
  }

  private receive(chunk: Buffer): void {
    this.input.push(chunk);
    try {
      for (let bytes = this.next(); bytes; bytes = this.next()) this.handle(decodeMessage(bytes));
    } catch (error) {
      this.kill(`its result could not be read: ${asPyError(error).message}`);
    }
  }

  private next(): Buffer | undefined {
    return this.input.takePrefixed(MAX_WORKER_MESSAGE_BYTES);
  }

  private handle(message: Message): void {
    if (message[0] === 'value') this.current?.resolve(message[1]);
    else if (message[0] === 'error') this.current?.reject(new PyError(message[1], message[2]));
    else if (message[0] === 'log')
      this.log.sink({ level: message[1] as LogLevel, name: message[2], message: message[3] });
    else if (message[0] === 'tell') void this.current?.task.services?.[message[1]]?.(message[2]);
    else void this.serve(message[1], message[2]);
  }

  private async serve(name: string, argument: Value): Promise<void> {
    try {
      const service = this.current?.task.services?.[name];
      if (!service) throw new Error(`This task has no service named ${name}`);
      this.send(['value', await service(argument)]);
    } catch (thrown) {
      const { kind, message } = asPyError(thrown);
      this.send(['error', kind, message]);
    }
  }
}
