import { type ChildProcess, spawn } from 'node:child_process';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ROOT, type SaltRelease, saltBin } from '../paths.ts';
import type { OpenMinion } from './run.ts';

interface SaltServer {
  readonly child: ChildProcess;
  readonly socket: string;
  readonly version: string;
}

/** Starts scripts/record/cases.py for each release that is asked for, with its socket in `folder`. */
export class SaltServers {
  private readonly running = new Map<SaltRelease, SaltServer>();
  private readonly folder: string;
  private readonly log: 'inherit' | 'ignore';

  constructor(folder: string, log: 'inherit' | 'ignore') {
    this.folder = folder;
    this.log = log;
  }

  async of(release: SaltRelease): Promise<SaltServer> {
    const running = this.running.get(release);
    if (running) return running;
    const socket = join(this.folder, `salt-${release}`);
    const child = spawn(join(saltBin(release), 'python'), [join(ROOT, 'scripts/record/cases.py'), socket], {
      // A fixed seed keeps the order of Python's sets the same from one run to the next.
      env: { ...process.env, PYTHONHASHSEED: '0', PYTHONWARNINGS: 'ignore', PYTHONSAFEPATH: '1', LC_ALL: 'C.UTF-8' },
      stdio: ['ignore', 'pipe', this.log],
    });
    const greeting = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
    if (greeting.done) throw new Error(`Salt ${release} did not start`);
    const server = { child, socket, version: greeting.value };
    this.running.set(release, server);
    return server;
  }

  close(): void {
    for (const { child } of this.running.values()) child.kill();
  }
}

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
