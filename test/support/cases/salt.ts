import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import type { OpenMinion } from './run.ts';

/** Real Salt, behind the socket of scripts/record/cases.py. */
export function saltMinions(socketPath: string): OpenMinion {
  return (configDir) => {
    const socket = connect(socketPath);
    const replies = createInterface({ input: socket })[Symbol.asyncIterator]();
    const send = (request: object) => socket.write(`${JSON.stringify(request)}\n`);
    send({ configDir, cwd: process.cwd(), env: process.env });
    return {
      async call(call) {
        send(call);
        const reply = await replies.next();
        if (reply.done) throw new Error(`Salt ended during ${call.name}`);
        return JSON.parse(reply.value);
      },
      close: () => socket.end(),
    };
  };
}
