import { once } from 'node:events';
import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { fireEvents } from '@brine/events';
import { errorCode, processTree } from '@brine/host';
import { requestKeyRotation } from '@brine/store';
import { dict } from '@brine/values';
import { dial } from '../../packages/transport/src/dial.ts';
import type { Daemon } from './daemon.ts';
import type { History } from './history.ts';
import type { Random } from './random.ts';
import { masterOptions } from './topology.ts';

export interface Scene {
  readonly daemon: Daemon;
  readonly random: Random;
  readonly history: History;
  /** Counts the fault, and waits for as long as it lasts. A fault that finds nothing to hit does not call it. */
  last(): Promise<void>;
}

export interface Fault {
  readonly kind: string;
  /** How often it is chosen for a master, a minion and a database. */
  readonly weights: { readonly masters?: number; readonly minions?: number; readonly databases?: number };
  /** A host has one fault of a group at a time. The default is the kind. */
  readonly group?: string;
  inflict(scene: Scene): Promise<void>;
}

const WORKER = /-worker\b/;
const BUSY = /^sleep\0/;

function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (errorCode(error) !== 'ESRCH') throw error;
    }
  }
}

/** Ends the daemon, and with it the processes that `others` gives. */
export function outage(signal: NodeJS.Signals, others: (daemon: Daemon) => number[] = () => []): Fault['inflict'] {
  return async ({ daemon, history, last }) => {
    if (!daemon.pid) return;
    const pids = others(daemon).filter((pid) => pid !== daemon.pid);
    history.add({ type: 'killed', host: daemon.host.name, pids, isDaemon: true });
    const stopped = daemon.stop(signal);
    signalAll(pids, 'SIGKILL');
    await stopped;
    await last();
    daemon.start();
  };
}

const crash = outage('SIGKILL', ({ host }) => host.pids(/./));

async function freeze(pid: number | undefined, { last }: Scene): Promise<void> {
  if (!pid) return;
  signalAll([pid], 'SIGSTOP');
  await last();
  signalAll([pid], 'SIGCONT');
}

/** With `peers`, an address or a range, only their packets meet the rule. */
export function filter(
  rule: (random: Random) => string,
  hooks: (random: Random) => string[],
  peers?: string,
): Fault['inflict'] {
  return async ({ daemon: { host }, random, last }) => {
    const action = rule(random);
    const chains = hooks(random).map((hook) => {
      const [device, side] = hook === 'input' ? ['iifname', 'saddr'] : ['oifname', 'daddr'];
      const match = `${device} eth0${peers ? ` ip ${side} ${peers}` : ''}`;
      return `chain ${hook} { type filter hook ${hook} priority 0; ${match} ${action}; };`;
    });
    await host.shell(`nft 'table ip fault { ${chains.join(' ')} }'`);
    await last();
    await host.shell('nft delete table ip fault');
  };
}

async function fillDisk({ daemon: { host }, history, last }: Scene): Promise<void> {
  const filler = join(host.disk, 'filler');
  const topUp = (): void => {
    const { bavail, bsize } = statfsSync(host.disk);
    try {
      appendFileSync(filler, Buffer.alloc(bavail * bsize));
    } catch (error) {
      if (errorCode(error) !== 'ENOSPC') throw error;
    }
  };
  history.add({ type: 'disk', host: host.name, isFull: true });
  await host.shell(`fallocate -l ${Math.floor(statfsSync(host.disk).bavail * 0.9) * 4096} ${filler}`);
  topUp();
  // Whatever the daemon frees is taken too.
  const timer = setInterval(topUp, 50);
  await last();
  clearInterval(timer);
  rmSync(filler);
  history.add({ type: 'disk', host: host.name, isFull: false });
}

/** One on the event bus, with more sent to it than its socket holds, and one on the publish port. */
async function subscribeAndNeverRead({ daemon, last }: Scene): Promise<void> {
  const opts = masterOptions(daemon);
  const reader = connect(join(daemon.host.disk, 'sock/master_event_pub.ipc')).pause();
  const endpoint = { host: daemon.host.address, port: Number(opts.get('publish_port')) };
  const line = dial(endpoint, 'SUB', {
    onReady: () => {
      line.subscribe([''], undefined);
      line.socket.pause();
    },
    onMessage: () => {},
    onClose: () => {},
  });
  const flood = () => fireEvents(opts, [{ tag: 'faults/flood', data: dict({ text: 'x'.repeat(500_000) }) }]);
  const connected = once(
    reader.on('error', () => {}),
    'connect',
  );
  await connected.then(flood).then(last, () => {});
  reader.destroy();
  line.close();
}

export const BOTH_WAYS = (): string[] => ['input', 'output'];

export const FAULTS: readonly Fault[] = [
  { kind: 'kill-daemon', weights: { masters: 2, minions: 7 }, group: 'life', inflict: outage('SIGKILL') },
  { kind: 'restart-daemon', weights: { masters: 1, minions: 3 }, group: 'life', inflict: outage('SIGTERM') },
  {
    kind: 'kill-daemon-and-workers',
    weights: { masters: 1 },
    group: 'life',
    inflict: outage('SIGKILL', ({ pid }) => processTree(pid as number)),
  },
  { kind: 'crash-host', weights: { minions: 2 }, group: 'life', inflict: crash },
  {
    kind: 'crash-busy-host',
    weights: { minions: 4 },
    group: 'life',
    inflict: async (scene) => (scene.daemon.host.pids(BUSY).length > 0 ? crash(scene) : undefined),
  },
  {
    kind: 'kill-worker',
    weights: { masters: 2, minions: 10 },
    async inflict({ daemon: { host }, random, history, last }) {
      const pid: number | undefined = random.pick(host.pids(WORKER));
      if (!pid) return;
      history.add({ type: 'killed', host: host.name, pids: [pid], isDaemon: false });
      signalAll([pid], 'SIGKILL');
      await last();
    },
  },
  { kind: 'freeze-daemon', weights: { masters: 3, minions: 8 }, inflict: (scene) => freeze(scene.daemon.pid, scene) },
  {
    kind: 'freeze-worker',
    weights: { masters: 2, minions: 10 },
    inflict: (scene) => freeze(scene.random.pick(scene.daemon.host.pids(WORKER)), scene),
  },
  {
    kind: 'partition',
    weights: { masters: 2, minions: 7 },
    group: 'filter',
    inflict: filter(
      () => 'drop',
      (random) => random.pick([BOTH_WAYS(), ['input'], ['output']]),
    ),
  },
  {
    kind: 'reset-connections',
    weights: { masters: 1, minions: 4 },
    group: 'filter',
    inflict: filter(
      () => 'meta l4proto tcp reject with tcp reset',
      () => ['input'],
    ),
  },
  {
    kind: 'packet-loss',
    weights: { masters: 2, minions: 6 },
    group: 'filter',
    inflict: filter((random) => `numgen random mod 100 < ${random.pick([10, 30, 50])} drop`, BOTH_WAYS),
  },
  {
    // Not every kernel has netem. Behind this bucket, a full packet waits for 0.1 to 1.5 s.
    kind: 'slow-link',
    weights: { masters: 2, minions: 6 },
    async inflict({ daemon: { host }, random, last }) {
      await host.shell(`tc qdisc add dev eth0 root tbf rate ${random.pick([8, 32, 128])}kbit burst 1600 latency 5s`);
      await last();
      await host.shell('tc qdisc del dev eth0 root');
    },
  },
  {
    kind: 'rotate-key',
    weights: { masters: 7 },
    // The request is a file.
    group: 'disk',
    async inflict({ daemon, last }) {
      requestKeyRotation(masterOptions(daemon));
      await last();
    },
  },
  {
    kind: 'clock-jump',
    weights: { masters: 4, minions: 5 },
    async inflict({ daemon: { host }, random, last }) {
      host.setClock(random.pick([-1, 1]) * random.pick([30, 600, 7200]));
      await last();
      host.setClock(0);
    },
  },
  { kind: 'full-disk', weights: { masters: 3, minions: 6 }, group: 'disk', inflict: fillDisk },
  { kind: 'deaf-subscriber', weights: { masters: 4 }, inflict: subscribeAndNeverRead },
];
