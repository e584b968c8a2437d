import { deepStrictEqual } from 'node:assert';
import { type Job, LocalClient } from '@brine/client';
import { subscribeToEvents } from '@brine/events';
import { requestKeyRotation } from '@brine/store';
import { dict, type Value } from '@brine/values';
import type { Fleet } from '../../test/support/fleet.ts';
import { waitFor } from '../../test/support/wait.ts';
import type { Relay } from './relay.ts';

/** The first is measured, and reaches the master through the relay. The second is restarted now and then. */
export const MINIONS = ['steady', 'restless'] as const;

const PATIENCE = { timeout: 30 };

/** The work of a soak, in rounds. Every answer is checked, so that an idle or broken fleet cannot pass as flat. */
export class SoakLoad {
  readonly done = { jobs: 0, events: 0, reconnections: 0, rotations: 0, restarts: 0 };
  private readonly fleet: Fleet;
  private readonly relay: Relay;
  private readonly client: LocalClient;

  constructor(fleet: Fleet, relay: Relay) {
    this.fleet = fleet;
    this.relay = relay;
    this.client = new LocalClient(fleet.masterOptions());
    fleet.write('pillar/top.sls', 'base: {"*": [who]}');
    fleet.write('pillar/who.sls', 'who: {{ grains.id }}');
    fleet.write('states/motd.txt', 'Hello {{ pillar.who }}');
    const file = `{name: "${fleet.root}/{{ grains.id }}.motd"}, {source: "salt://motd.txt"}, {template: jinja}`;
    fleet.write('states/motd.sls', `motd: {file.managed: [${file}]}`);
  }

  async round(number: number): Promise<void> {
    const text = `round ${number}`;
    const work = [
      this.run({ fun: 'test.ping' }, true),
      this.run({ fun: 'test.echo', arg: [text.repeat(500)] }, text.repeat(500)),
      this.run({ fun: 'cmd.run', arg: [`echo ${text}`], deliverWithin: number % 2 ? 60 : undefined }, text),
      this.sendEvents(number),
    ];
    if (number % 10 === 0) work.push(this.run({ fun: 'state.apply', arg: ['motd'] }));
    await Promise.all(work);
    if (number % 5 === 4) await this.reconnect();
    if (number % 30 === 7) this.rotateKey();
    if (number % 60 === 12) await this.restartMinion();
    this.fleet.events.length = 0;
  }

  close(): void {
    this.client.close();
  }

  private async run(job: Omit<Job, 'tgt'>, expected?: Value): Promise<void> {
    const outcomes = await this.client.run({ tgt: '*', ...job }, PATIENCE);
    const wrong = outcomes.filter(
      (each) => each.kind === 'silent' || each.retcode !== 0 || (expected !== undefined && each.value !== expected),
    );
    deepStrictEqual([job.fun, outcomes.length, wrong], [job.fun, MINIONS.length, []]);
    this.done.jobs++;
  }

  /** To a subscriber that comes for them, and goes again. */
  private async sendEvents(number: number): Promise<void> {
    const tag = `soak/${number}`;
    let heard = 0;
    const subscription = await subscribeToEvents(this.fleet.masterOptions(), (each) => {
      if (each === tag) heard++;
    });
    await this.run({ fun: 'event.send', arg: [tag, dict({ number })] }, true);
    await waitFor(`the events ${tag}`, () => heard === MINIONS.length);
    subscription.close();
    this.done.events += heard;
  }

  private async reconnect(): Promise<void> {
    this.relay.cut();
    // Such a job waits for its minion, and so ends when that is back.
    const jid = (await this.client.publish({ tgt: MINIONS[0], fun: 'test.ping', deliverWithin: 60 }))?.jid;
    await this.fleet.event(`salt/job/${jid}/ret/${MINIONS[0]}`);
    await waitFor('the minion to be back', async () => {
      const [outcome] = await this.client.run({ tgt: MINIONS[0], fun: 'test.ping' }, { timeout: 1 });
      return outcome?.kind === 'returned';
    });
    this.done.reconnections++;
  }

  private rotateKey(): void {
    requestKeyRotation(this.fleet.masterOptions());
    this.done.rotations++;
  }

  private async restartMinion(): Promise<void> {
    await this.fleet.minions.get(MINIONS[1])?.stop('SIGKILL');
    await this.fleet.join(MINIONS[1]);
    await this.fleet.answering([...MINIONS]);
    this.done.restarts++;
  }
}
