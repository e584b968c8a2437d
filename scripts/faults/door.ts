import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { callRunner, LocalClient, type MasterLink, socketLink } from '@brine/client';
import { subscribeToEvents } from '@brine/events';
import { UserError } from '@brine/host';
import { type Dict, pack, unpack, type Value } from '@brine/values';
import { ROOT } from '../../test/support/paths.ts';
import { waitFor } from '../../test/support/wait.ts';
import type { Answer, Question } from './agent.ts';
import type { Daemon } from './daemon.ts';
import type { Host } from './host.ts';
import { masterOptions } from './topology.ts';

const RESUBSCRIBE_MS = 50;

/** The ways into one master. */
export interface Door {
  readonly host: Host;
  readonly link: MasterLink;
  readonly client: LocalClient;
}

/** Resolves once the master has answered through it. */
export async function openDoor(master: Daemon): Promise<Door> {
  const link = linkTo(master);
  await waitFor(master.host.name, () => callRunner(link, { name: 'jobs.list_jobs' }, 60).catch(() => false), 120);
  return { host: master.host, link, client: new LocalClient(masterOptions(master), link) };
}

/** Reports each return on a master's event bus, through all its restarts. */
export async function listen(
  master: Daemon,
  onReturn: (jid: string, minion: string, data: Dict) => void,
): Promise<never> {
  for (const opts = masterOptions(master); ; await delay(RESUBSCRIBE_MS)) {
    const subscribing = subscribeToEvents(opts, (tag, data) => {
      const [, jid, minion] = /^salt\/job\/(\d+)\/ret\/(.+)$/.exec(tag) ?? [];
      if (jid && minion) onReturn(jid, minion, data);
    });
    await subscribing.then(({ closed }) => closed).catch(() => {});
  }
}

/** A master takes commands only from its own host, so an agent there sends them. It spares a process for each job. */
function linkTo(master: Daemon): MasterLink {
  const args = ['--require', join(ROOT, 'node_modules/tsx/dist/cjs/index.cjs'), join(__dirname, 'agent.ts')];
  const agent = master.host.spawn('node', [...args, master.host.configDir], ['ignore', 'inherit', 'inherit', 'ipc']);
  const waiting = new Map<number, (answer: Answer) => void>();
  let asked = 0;
  agent.on('message', (answer: Answer) => {
    waiting.get(answer.id)?.(answer);
    waiting.delete(answer.id);
  });
  return {
    ...socketLink(masterOptions(master)),
    async request(load): Promise<Value> {
      const question: Question = { id: asked++, load: Buffer.from(pack(load)).toString('base64') };
      agent.send(question);
      const answer = await new Promise<Answer>((resolve) => waiting.set(question.id, resolve));
      if ('error' in answer) throw new UserError(answer.error);
      return unpack(Buffer.from(answer.reply, 'base64'));
    },
  };
}
