import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, fstatSync, ftruncateSync, readSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { anonymousFile, errorCode, PREFIX_BYTES, processStatus, readExactly, withLengthPrefix } from '@brine/host';
import { CommandError } from '@brine/plugin';
import type { Value } from '@brine/values';
import { decode, encode } from './codec.ts';

/** Of what Python's own children write, only the end is kept. */
const MAX_OUTPUT_BYTES = 16 * 1024;

/** Node has no public way to block on a child's socket. */
interface RawSocket extends Socket {
  readonly _handle: { readonly fd: number; setBlocking(blocking: boolean): void } | null;
}

/** One Python process, and blocking messages to and from it. */
export class PythonProcess {
  private readonly child: ChildProcess;
  private readonly socket: RawSocket;
  private readonly output = anonymousFile('ax+');
  private isClosed = false;

  constructor(interpreter: string, args: readonly string[]) {
    this.child = spawn(interpreter, args, { stdio: ['ignore', this.output, this.output, 'pipe'] });
    this.child.on('error', () => {}).unref();
    if (this.child.pid === undefined) {
      closeSync(this.output);
      throw new CommandError(
        `Python is needed, and '${interpreter}' cannot be started. Install it, or set python_interpreter.`,
      );
    }
    this.socket = this.child.stdio[3] as RawSocket;
    this.socket.on('error', () => {}).unref();
    this.socket._handle?.setBlocking(true);
  }

  get isAlive(): boolean {
    return !this.isClosed && this.socket._handle !== null && processStatus(this.child.pid as number) !== undefined;
  }

  /** If the process has ended, the next `receive` says so. */
  send(message: Value): void {
    const bytes = withLengthPrefix(encode(message));
    try {
      if (!this.isClosed) writeFileSync(this.fd, bytes);
    } catch (error) {
      if (errorCode(error) !== 'EPIPE' && errorCode(error) !== 'ECONNRESET') throw error;
    }
  }

  /** Undefined once the process has ended. */
  receive(): Value[] | undefined {
    const prefix = this.isClosed ? undefined : readExactly(this.fd, PREFIX_BYTES);
    const body = prefix && readExactly(this.fd, prefix.readUInt32BE(0));
    return body && (decode(body) as Value[]);
  }

  /** What has been written to its standard output and error since the last call of this. */
  takeOutput(): string {
    const size = this.isClosed ? 0 : fstatSync(this.output).size;
    if (size === 0) return '';
    const bytes = Buffer.alloc(Math.min(size, MAX_OUTPUT_BYTES));
    readSync(this.output, bytes, 0, bytes.length, size - bytes.length);
    ftruncateSync(this.output);
    return bytes.toString().trimEnd();
  }

  /** Programs that it left in the background live on. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.child.kill('SIGKILL');
    this.socket.destroy();
    closeSync(this.output);
  }

  private get fd(): number {
    return this.socket._handle?.fd as number;
  }
}
