import { setTimeout as delay } from 'node:timers/promises';
import { textAt } from '@brine/values';
import { waitFor } from '../../../test/support/wait.ts';
import { cpuSeconds } from '../../bench/measure.ts';
import type { Daemon } from '../daemon.ts';
import { type Door, listen } from '../door.ts';
import type { Fault } from '../faults.ts';
import type { History } from '../history.ts';
import type { Random } from '../random.ts';
import { failoverLimitMs } from './checker.ts';
import type { ClusterTopology } from './topology.ts';
import type { Waves } from './waves.ts';

const CALL_EVERY_MS = 500;
/** Long enough past the limit to show by how much it was missed. */
const OVERTIME_MS = 10_000;
const RECOVERY_SECONDS = 120;

/** Outages of one master at a time, in a cluster that is otherwise sound, with the time until every minion answers again. */
export class Drills {
  private readonly topology: ClusterTopology;
  private readonly history: History;
  private readonly doors: readonly Door[];
  private readonly waves: Waves;
  private readonly ids: readonly string[];
  private rollCalls = 0;
  private onAnswer = (_master: Daemon, _minion: string, _word: string | undefined): void => {};

  constructor(topology: ClusterTopology, history: History, doors: readonly Door[], waves: Waves) {
    this.topology = topology;
    this.history = history;
    this.doors = doors;
    this.waves = waves;
    this.ids = [...waves.swarm.ids, ...topology.minions.map(({ host }) => host.name)];
    for (const master of topology.masters) {
      void listen(master, (_, minion, data) => this.onAnswer(master, minion, textAt(data, 'return')));
    }
  }

  /** The kinds take turns. */
  async run(outages: readonly Fault[], count: number, seeded: Random): Promise<void> {
    for (let number = 0; number < count; number++) {
      const [{ kind, inflict }, random] = [outages[number % outages.length] as Fault, seeded.fork(number)];
      const { victim, served } = await this.chooseVictim();
      const witness = random.pick(this.topology.masters.filter((master) => master !== victim));
      const [since, cpuSoFar] = [performance.now(), this.cpuMeter(victim)];
      const last = async (): Promise<void> => {
        const { silent, lastAnswerAt } = await this.callRoll(witness, failoverLimitMs(kind) + OVERTIME_MS);
        const tookMs = Math.round(lastAnswerAt - since);
        this.history.add({ type: 'drill', kind, host: victim.host.name, ...served, silent, tookMs, cpu: cpuSoFar() });
      };
      await inflict({ daemon: victim, random, history: this.history, last });
      await this.awaitAnswers(victim);
    }
  }

  /** Waits until every minion answers a job from this master. */
  async awaitAnswers(master: Daemon): Promise<void> {
    const { silent } = await this.callRoll(master, RECOVERY_SECONDS * 1000);
    if (silent.length > 0)
      throw new Error(`${silent.length} minions do not answer ${master.host.name}, such as ${silent[0]}`);
  }

  /** All share one machine, so a slow drill may only have been short of processors. */
  private cpuMeter(victim: Daemon): () => Record<string, number> {
    const { masters, databases, minions } = this.topology;
    const pids = (daemons: readonly { pid?: number }[]) => daemons.flatMap(({ pid }) => pid ?? []);
    const groups = {
      masters: pids(masters.filter((master) => master !== victim)),
      database: pids(databases),
      swarm: pids(this.waves.swarm.processes),
      minions: pids(minions),
    };
    const starts = Object.entries(groups).map(([name, group]) => ({ name, group, at: cpuSeconds(...group) }));
    return () => Object.fromEntries(starts.map(({ name, group, at }) => [name, cpuSeconds(...group) - at]));
  }

  /** Of the masters that have a real minion, the one with most of the swarm. */
  private chooseVictim(): Promise<{ victim: Daemon; served: { swarm: number; real: number } }> {
    const { masters, minions } = this.topology;
    // Counted at the minions: a master that was cut off still holds the connections of those who have left it.
    const count = async (victim: Daemon) => {
      const { address } = victim.host;
      const ss = ['-Htn', 'state', 'established', 'dst', `${address}:4505`];
      const real = (await Promise.all(minions.map(({ host }) => host.run('ss', ss)))).filter(({ stdout }) => stdout);
      const swarm = [...this.waves.swarm.ready.values()].filter((master) => master.startsWith(`${address}:`));
      return { victim, served: { swarm: swarm.length, real: real.length } };
    };
    return waitFor('a master with minions', async () => {
      const loads = await Promise.all(masters.map(count));
      const weight = ({ served }: (typeof loads)[number]): number =>
        Math.min(1, served.real) * this.ids.length + served.swarm;
      return loads.filter((load) => weight(load) > 0).sort((a, b) => weight(b) - weight(a))[0];
    });
  }

  /** Sends a plain job to whoever has not answered, again and again: a minion misses what is sent while it is away. */
  private async callRoll(master: Daemon, limitMs: number): Promise<{ silent: string[]; lastAnswerAt: number }> {
    const [word, silent, start] = [`roll-call-${this.rollCalls++}`, new Set(this.ids), performance.now()];
    const { client } = this.doors.find(({ host }) => host === master.host) as Door;
    let lastAnswerAt = start;
    this.onAnswer = (from, minion, answer) => {
      if (from === master && answer === word && silent.delete(minion)) lastAnswerAt = performance.now();
    };
    // One that has the job is not called again: that would only add to the returns that it waits behind.
    const called = new Set<string>();
    this.waves.onRan = (minion, heard) => heard === word && called.add(minion);
    while (silent.size > 0 && performance.now() - start < limitMs) {
      const tgt = [...silent].filter((id) => !called.has(id));
      if (tgt.length > 0) await client.publish({ tgt, tgtType: 'list', fun: 'test.echo', arg: [word] }).catch(() => {});
      await delay(CALL_EVERY_MS);
    }
    return { silent: [...silent], lastAnswerAt };
  }
}
