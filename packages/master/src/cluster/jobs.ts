import { UserError } from '@brine/host';
import { type Dict, str, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { Outlet, Published } from '../jobs/publisher.ts';
import type { Cluster } from './cluster.ts';
import type { Message } from './feed.ts';
import { ROLL_CALL_MS } from './presence.ts';
import type { Questions } from './questions.ts';

type Job = [
  ticket: number,
  /** On the cluster's clock. No master sends it out after this. */
  expiresAt: number,
  load: Dict,
  only: string[] | null,
  /** Minions that seem to be connected nowhere, with the ticket for the answer. */
  question: [ticket: number, suspects: string[]] | null,
];

/** Sends publications by way of the feed, so that every master sends the same ones, with the same serials. */
export class ClusterOutlet implements Outlet {
  private readonly core: MasterCore;
  private readonly cluster: Cluster;
  private readonly questions: Questions;
  /** What to do when a message of this master comes back. */
  private readonly awaited = new Map<number, (serial: number | undefined) => void>();
  private tickets = 0;

  constructor(core: MasterCore, cluster: Cluster, questions: Questions, ledger: JobLedger) {
    [this.core, this.cluster, this.questions] = [core, cluster, questions];
    cluster.feed.on('job', (message) => {
      // Another batch of it may have more minions.
      ledger.forget(textAt((message.body as Job)[2], 'jid') ?? '');
      this.sendOut(message);
    });
    cluster.feed.on('serial', (message) => this.cameBack(message, message.body as number, message.serial));
  }

  prepare(): Promise<void> {
    this.cluster.lifeline.requireServing();
    return this.cluster.catchUp();
  }

  async publish(load: Dict, minions: readonly string[], only: string[] | undefined): Promise<Published['absent']> {
    const { feed, keys, membership } = this.cluster;
    const { roster } = this.core;
    await keys.rotated();
    const suspects = minions.filter((id) => !roster.isConnected(id) && !roster.arriving.has(id));
    const asked = suspects.length > 0 ? this.questions.ask(ROLL_CALL_MS) : undefined;
    const expiresAt = Math.floor(feed.clock.earliest + membership.timeoutMs);
    const missedHere = await new Promise<Published['absent']>((resolve, reject) => {
      const ticket = this.expect((serial) =>
        serial === undefined ? reject(unconfirmed(load)) : resolve(roster.whoMisses(suspects)),
      );
      feed.send('job', [ticket, expiresAt, load, only ?? null, asked ? [asked.ticket, suspects] : null] satisfies Job);
    });
    return async () => {
      const [missing, answers] = await Promise.all([missedHere(), asked?.answers]);
      const mayHaveIt = new Set(answers?.flat());
      return answers ? missing.filter((id) => !mayHaveIt.has(id)) : [];
    };
  }

  takeSerial(use: (serial: number) => void): void {
    if (!this.cluster.isServing) return;
    this.cluster.feed.send(
      'serial',
      this.expect((serial) => serial !== undefined && use(serial)),
    );
  }

  private sendOut(message: Message): void {
    const { publisher, roster, log, counters } = this.core;
    const { feed } = this.cluster;
    const [ticket, expiresAt, load, only, question] = message.body as Job;
    const isFresh = feed.clock.latest <= expiresAt;
    if (isFresh) publisher.transmit(load, message.serial, only ?? undefined);
    else if (counters.add('cluster_jobs_stale')) {
      log.warning(`Did not send out job ${str(load.get('jid') ?? null)}: it is older than cluster_timeout`);
    }
    this.cameBack(message, ticket, isFresh ? message.serial : undefined);
    if (!question || !isFresh || message.from === feed.run) return;
    const [asked, suspects] = question;
    void roster
      .whoMisses(suspects)()
      .then((ids) => {
        const missing = new Set(ids);
        this.questions.answer(
          message,
          asked,
          suspects.filter((id) => !missing.has(id)),
        );
      });
  }

  /** `then` gets no serial if the message has not come back in time. */
  private expect(then: (serial: number | undefined) => void): number {
    const ticket = ++this.tickets;
    const finish = (serial?: number): void => {
      clearTimeout(timer);
      this.awaited.delete(ticket);
      then(serial);
    };
    const timer = setTimeout(finish, this.cluster.membership.timeoutMs).unref();
    this.awaited.set(ticket, finish);
    return ticket;
  }

  private cameBack({ from }: Message, ticket: number, serial: number | undefined): void {
    if (from === this.cluster.feed.run) this.awaited.get(ticket)?.(serial);
  }
}

function unconfirmed(load: Dict): UserError {
  const jid = str(load.get('jid') ?? null);
  const fate = load.has('deliver_within')
    ? 'It is stored, and minions can still fetch it'
    : 'It will not go out later, but other masters may have sent it';
  return new UserError(
    `the database did not confirm job ${jid} in time. ${fate}: see \`salt-run jobs.lookup_jid ${jid}\``,
  );
}
