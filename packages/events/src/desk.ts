import { createServer, type Socket } from 'node:net';
import { ByteQueue, errorMessage, listenPrivately, withLengthPrefix } from '@brine/host';
import { type Dict, PyError, pack, unpack, type Value } from '@brine/values';
import { connectToDaemon } from './client.ts';
import { MAX_EVENT_BYTES } from './framing.ts';
import { socketPath } from './paths.ts';

export type Service = (argument: Value) => Value | Promise<Value>;

/** What a daemon does on request for its workers and for commands on its host, such as listing its schedule. */
export class ServiceDesk {
  private readonly services = new Map<string, Service>();
  private readonly server = createServer((socket) => void this.serve(socket));

  add(name: string, service: Service): void {
    this.services.set(name, service);
  }

  async ask(name: string, argument: Value): Promise<Value> {
    const service = this.services.get(name);
    if (!service) throw new PyError('CommandExecutionError', `The daemon has no service named ${name}`);
    return service(argument);
  }

  listen(opts: Dict): Promise<void> {
    return listenPrivately(this.server, socketPath(opts, 'ask'));
  }

  close(): void {
    this.server.close();
  }

  private async serve(socket: Socket): Promise<void> {
    try {
      const [name, argument] = (await receive(socket)) as [string, Value];
      socket.end(frame([await this.ask(name, argument)]));
    } catch (error) {
      socket.end(frame([error instanceof PyError ? error.kind : 'CommandExecutionError', errorMessage(error)]));
    }
  }
}

/** Uses a service of the running daemon whose options these are. */
export async function askDaemon(opts: Dict, name: string, argument: Value): Promise<Value> {
  const socket = await connectToDaemon(opts, 'ask');
  socket.write(frame([name, argument]));
  const [answer = null, fault] = (await receive(socket).finally(() => socket.destroy())) as Value[];
  if (fault !== undefined) throw new PyError(answer as string, fault as string);
  return answer;
}

function frame(message: Value): Buffer {
  return withLengthPrefix(pack(message, 'exact'));
}

function receive(socket: Socket): Promise<Value> {
  const input = new ByteQueue();
  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('close', () => reject(new Error('The daemon closed the connection')));
    socket.on('data', (chunk) => {
      try {
        input.push(chunk);
        const bytes = input.takePrefixed(MAX_EVENT_BYTES);
        if (bytes) resolve(unpack(bytes, { dialect: 'exact' }));
      } catch (error) {
        reject(error);
      }
    });
  });
}
