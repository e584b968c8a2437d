import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { textAt } from '@brine/values';
import { waitFor } from '../../test/support/wait.ts';
import { resultText, standingsOf } from './audit.ts';
import type { Daemon } from './daemon.ts';
import { type Door, listen } from './door.ts';
import type { History, Submitted } from './history.ts';
import type { Host } from './host.ts';
import type { Random } from './random.ts';
import { STATE_TREE, type Topology } from './topology.ts';

const MAX_COMMANDS = 30;
const WORK = join(STATE_TREE, 'work');
const DEADLINES = { short: 2, long: 30 * 86_400 };
const OWN_FUNCTIONS = ['cmd.run', 'state.apply'];

/** Usage: work JOB SECONDS EXIT_CODE. It looks for its worker among its ancestors, and notes 0 if that has died. */
const workScript = (history: string): string => `#!/bin/sh
who='"job":"'$1'","minion":"'$HOST_NAME'"'
worker=$$
while read -r _ _ _ parent _ < /proc/$worker/stat && ! grep -q job-worker /proc/$worker/cmdline; do
  worker=$parent
done 2>/dev/null
echo '{"type":"started",'$who',"worker":'$worker'}' >> ${history}
sleep $2
echo '{"type":"finished",'$who'}' >> ${history}
echo "$1@$HOST_NAME."
exit $3
`;

/** Jobs that leave traces, sent by `salt` and by its client, and a record of all that the masters say about them. */
export class Load {
  private readonly topology: Topology;
  private readonly history: History;
  private readonly commands = new Set<Promise<void>>();
  private readonly accepted: { job: string; jid: string }[] = [];
  private isStopped = false;

  constructor(topology: Topology, history: History) {
    this.topology = topology;
    this.history = history;
    writeFileSync(WORK, workScript(history.path), { mode: 0o755 });
    writeFileSync(`${WORK}.sls`, 'work: {cmd.run: [name: "{{ pillar.command }}"]}');
  }

  async run(doors: readonly Door[], seeded: Random, meanPauseMs = 250): Promise<void> {
    for (const master of this.topology.masters) this.recordReturns(master);
    for (let number = 0; !this.isStopped; number++) {
      const random = seeded.fork(number);
      await delay(random.between(0, 2 * meanPauseMs));
      if (this.isStopped || this.commands.size >= MAX_COMMANDS) continue;
      const door = random.pick(doors);
      const command = random.chance(0.35) ? this.ask(door, number, random) : this.submit(door, number, random);
      this.commands.add(command);
      void command.then(() => this.commands.delete(command));
    }
  }

  async stop(seconds: number): Promise<void> {
    this.isStopped = true;
    await waitFor('the commands to end', () => this.commands.size === 0, seconds);
  }

  private async submit({ host, client }: Door, number: number, random: Random): Promise<void> {
    const all = this.topology.minions.map((minion) => minion.host.name);
    const submitted: Submitted = {
      type: 'submitted',
      job: `job-${number}`,
      minions: random.chance(0.7) ? all : [random.pick(all)],
      exitCode: random.chance(0.15) ? 3 : 0,
      deadline: random.pick([undefined, undefined, undefined, 'short', 'long', 'long'] as const),
      needsMaster: random.chance(0.08),
    };
    const { job, minions, exitCode, deadline, needsMaster } = submitted;
    const work = `${WORK} ${job} ${random.pick([0, 0, 0.1, 0.5, 2])} ${exitCode}`;
    const deliverWithin = deadline && DEADLINES[deadline];
    this.history.add(submitted);
    if (!needsMaster && random.chance(0.9)) {
      const sent = client.publish({ tgt: [...minions], tgtType: 'list', fun: 'cmd.run', arg: [work], deliverWithin });
      return this.noteJid(job, (await sent.catch(() => undefined))?.jid);
    }
    await this.runSalt(host, job, [
      ...(deliverWithin ? ['--deliver-within', String(deliverWithin)] : []),
      ...['-L', minions.join(',')],
      ...(needsMaster ? ['state.apply', 'work', 'concurrent=True', `pillar={command: "${work}"}`] : ['cmd.run', work]),
    ]);
  }

  private noteJid(job: string, jid: string | undefined): void {
    if (!jid) return;
    this.history.add({ type: 'accepted', job, jid });
    this.accepted.push({ job, jid });
  }

  private async runSalt(host: Host, job: string, args: readonly string[]): Promise<void> {
    const flags = ['-c', host.configDir, '--show-jid', '--strict', '--out=json', '--out-indent=-1'];
    const { status, stdout, stderr } = await host.run('salt', [...flags, ...args]);
    this.noteJid(job, /jid: (\d{20})/.exec(stderr)?.[1]);
    for (const line of stdout.split('\n').filter((each) => each.startsWith('{'))) {
      for (const [minion, value] of Object.entries(JSON.parse(line))) {
        const result = JSON.stringify(value);
        if (!result.startsWith('"Minion did not return')) this.history.add({ type: 'printed', job, minion, result });
      }
    }
    this.history.add({ type: 'command ended', job, status, stderr });
  }

  /** Asks after a recent job. It may fail, as the master may be away. */
  private async ask({ link }: Door, question: number, random: Random): Promise<void> {
    if (this.accepted.length === 0) return;
    const { job, jid } = random.pick(this.accepted.slice(-random.pick([1, 3, 20])));
    this.history.add({ type: 'asked', job, question });
    const standings = await standingsOf(link, jid).catch(() => undefined);
    if (standings) this.history.add({ type: 'answered', job, question, standings });
  }

  private recordReturns(master: Daemon): void {
    void listen(master, (jid, minion, data) => {
      if (!OWN_FUNCTIONS.includes(textAt(data, 'fun') ?? '')) return;
      const result = resultText(data.get('return') ?? null);
      this.history.add({ type: 'announced', jid, minion, result, master: master.host.name });
    });
  }
}
