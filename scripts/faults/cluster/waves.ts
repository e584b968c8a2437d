import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { MasterLink } from '@brine/client';
import { textAt } from '@brine/values';
import { type Report, Swarm } from '../../swarm/swarm.ts';
import { resultText, runner } from '../audit.ts';
import { type Door, listen } from '../door.ts';
import type { History } from '../history.ts';
import type { Random } from '../random.ts';
import { BRISK_MINION } from '../topology.ts';
import type { ClusterOptions, ClusterTopology } from './topology.ts';

const MEAN_PAUSE_MS = 5000;
const MAX_SENDING = 10;
/** On a machine that cannot keep up, more jobs would only bury the faults. */
const MAX_WAVES_OWED = 2;
const DEADLINE_SECONDS = 30 * 86_400;
/** As a real minion of a cluster. */
const PATIENCE_SECONDS = 4;
/** Longer than any pause of a minion that has something to send or to fetch. */
const QUIET_MS = 15_000;
const WAVE = /\bwave-\d+/;

/** The swarm, and the jobs that all of it runs. Each echoes the name of its wave. */
export class Waves {
  readonly swarm: Swarm;
  /** Hears of each job that a minion of the swarm starts. */
  onRan = (_minion: string, _word: string | undefined): void => {};
  private readonly topology: ClusterTopology;
  private readonly history: History;
  private readonly log: string;
  /** For each job, how many minions have run it and have had their return answered, and whether all must. */
  private readonly owed = new Map<string, { ran: number; ended: number; isForAll: boolean }>();
  private readonly sending = new Set<Promise<void>>();
  private lastReportAt = 0;
  private isStopped = false;

  constructor(topology: ClusterTopology, { history, logFolder, hasFailover }: ClusterOptions, count: number) {
    this.topology = topology;
    this.history = history;
    this.log = join(logFolder, 'swarm.log');
    this.swarm = new Swarm({
      masters: topology.masters.slice(0, hasFailover ? undefined : 1).map(({ host }) => `${host.address}:4506`),
      count,
      config: { ...BRISK_MINION, master_alive_interval: PATIENCE_SECONDS },
      reportsJobs: true,
      launcher: topology.swarmHost.launcher,
      onReport: (report) => this.note(report),
    });
  }

  async run(doors: readonly Door[], seeded: Random): Promise<void> {
    for (const master of this.topology.masters) this.watchForRepeats(master);
    for (let number = 0; !this.isStopped; number++) {
      const random = seeded.fork(number);
      if (this.sending.size < MAX_SENDING && this.backlog < MAX_WAVES_OWED * this.swarm.ids.length) {
        const sent = this.send(random.pick(doors), `wave-${number}`, random.chance(0.5));
        this.sending.add(sent);
        void sent.then(() => this.sending.delete(sent));
      }
      await delay(random.between(0, 2 * MEAN_PAUSE_MS));
    }
  }

  /** Waits until the swarm owes nothing, or has gone quiet. It is for the checker to say what is then missing. */
  async stop(seconds: number): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.sending);
    await this.swarm.allReady(seconds);
    for (const since = performance.now(); this.backlog > 0; await delay(100)) {
      if (performance.now() - Math.max(since, this.lastReportAt) > QUIET_MS) return;
    }
  }

  /** Records what the cluster holds of each wave. The masters take turns to say. */
  async audit(links: readonly MasterLink[]): Promise<void> {
    const jobs = [...(await runner(links[0] as MasterLink, 'jobs.list_jobs'))];
    const work = async (link: MasterLink): Promise<void> => {
      for (let next = jobs.shift(); next; next = jobs.shift()) {
        const [jid, wave] = [String(next[0]), WAVE.exec(resultText(next[1]))?.[0]];
        if (!wave) continue;
        const results = JSON.parse(resultText(await runner(link, 'jobs.lookup_jid', jid)));
        this.history.add({ type: 'wave audited', wave, jid, results });
      }
    };
    await Promise.all(links.map(work));
  }

  /** Returns that are on their way, or whose job waits for its minion. */
  private get backlog(): number {
    const all = this.swarm.ids.length;
    return [...this.owed.values()].reduce(
      (total, { ran, ended, isForAll }) => total + (isForAll ? all : ran) - ended,
      0,
    );
  }

  private async send({ client }: Door, wave: string, waits: boolean): Promise<void> {
    const deliverWithin = waits ? DEADLINE_SECONDS : undefined;
    const job = { tgt: 'swarm-*', fun: 'test.echo', arg: [wave], deliverWithin };
    const sent = await client.publish(job).catch(() => undefined);
    if (!sent?.jid) return;
    this.history.add({ type: 'wave accepted', wave, jid: sent.jid, owedBy: waits ? this.swarm.ids.length : 0 });
    this.tally(sent.jid).isForAll = waits;
  }

  private note(report: Report): void {
    if (report.kind === 'ready' || report.kind === 'lost') {
      const what = report.kind === 'lost' ? report.reason : `ready at ${report.master}`;
      appendFileSync(this.log, `${new Date(report.at).toISOString().slice(11, 19)} ${report.id} ${what}\n`);
    }
    if (report.kind === 'ran') this.onRan(report.id, report.tag);
    if (report.kind === 'ran' && WAVE.test(report.tag ?? '')) {
      this.history.add({ type: 'wave ran', wave: report.tag as string, jid: report.jid, minion: report.id });
      this.tally(report.jid).ran++;
    } else if ((report.kind === 'acknowledged' || report.kind === 'refused') && this.owed.has(report.jid)) {
      if (report.kind === 'acknowledged')
        this.history.add({ type: 'wave acknowledged', jid: report.jid, minion: report.id });
      this.tally(report.jid).ended++;
    } else return;
    this.lastReportAt = performance.now();
  }

  private tally(jid: string): { ran: number; ended: number; isForAll: boolean } {
    const tally = this.owed.get(jid) ?? { ran: 0, ended: 0, isForAll: false };
    this.owed.set(jid, tally);
    return tally;
  }

  /** A line for each return on each master would be most of the history, so only a repeat gets one. */
  private watchForRepeats(master: ClusterTopology['masters'][number]): void {
    const seen = new Set<string>();
    void listen(master, (jid, minion, data) => {
      if (!WAVE.test(textAt(data, 'return') ?? '')) return;
      const key = `${jid} ${minion}`;
      if (seen.has(key)) this.history.add({ type: 'wave repeated', jid, minion, master: master.host.name });
      seen.add(key);
    });
  }
}
