// Node's sockets and resolver are asynchronous, so each call here runs in a short-lived process.
import { runProgram } from '@brine/host';
import { CommandError } from '@brine/plugin';

/** `task` is started from its own source text, so it may use nothing from outside itself. */
function runApart<In, Out>(task: (load: NodeJS.Require, input: In) => Promise<Out>, input: In): Out {
  // tsx, which runs this file unbundled, wraps each function in a call to `__name`.
  const source = `const __name = (f) => f;
    const end = (status) => (text) => { fs.writeFileSync(1, text); process.exit(status); };
    (${task})(require, JSON.parse(fs.readFileSync(0))).then(JSON.stringify).then(end(0), (e) => end(1)(e.message));`;
  const { status, stdout, stderr } = runProgram(process.execPath, ['-e', source], { input: JSON.stringify(input) });
  if (status !== 0) throw new CommandError(stdout || stderr);
  return JSON.parse(stdout);
}

/** `getaddrinfo`. A name that cannot be resolved has no addresses. */
export function resolveName(name: string, family: 0 | 4 | 6 = 0): string[] {
  return runApart(
    async (load, query) => {
      const dns: typeof import('node:dns/promises') = load('node:dns/promises');
      const answers = await dns.lookup(query.name, { family: query.family, all: true }).catch(() => []);
      return answers.map(({ address }) => address);
    },
    { name, family },
  );
}

export interface Target {
  readonly address: string;
  readonly port: number;
  readonly proto: 'tcp' | 'udp';
  readonly timeoutSeconds: number;
}

/** Whether a TCP port accepts a connection, or a UDP port answers a datagram. */
export function isAnswering(target: Target): boolean {
  return runApart(
    (load, { address, port, proto, timeoutSeconds }) =>
      new Promise((resolve) => {
        setTimeout(resolve, timeoutSeconds * 1000, false);
        const isTcp = proto === 'tcp';
        const socket = isTcp
          ? new (load('node:net').Socket)()
          : load('node:dgram').createSocket(address.includes(':') ? 'udp6' : 'udp4');
        socket.on('error', () => resolve(false)).on(isTcp ? 'connect' : 'message', () => resolve(true));
        socket.connect(port, address, () => isTcp || socket.send('\n'));
      }),
    target,
  );
}

/** Sends one datagram, to a broadcast address if need be. */
export function broadcast(address: string, port: number, payload: Buffer): void {
  runApart(
    (load, datagram) =>
      new Promise((resolve, reject) => {
        const dgram: typeof import('node:dgram') = load('node:dgram');
        const socket = dgram.createSocket('udp4').on('error', reject);
        socket.bind(() => {
          socket.setBroadcast(true);
          const bytes = Buffer.from(datagram.hex, 'hex');
          socket.send(bytes, datagram.port, datagram.address, (error) => (error ? reject(error) : resolve(true)));
        });
      }),
    { address, port, hex: payload.toString('hex') },
  );
}
