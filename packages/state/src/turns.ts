import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, processStatus, readTextIfExists, sleepSync, writeFileAtomic } from '@brine/host';

// State runs take turns by Lamport's bakery algorithm, over files in one folder. Each file is named after the process
// that wrote it, so one that a killed process left behind is known for what it is, and there is no lock to break.

/** A state run that is working or waiting. */
export interface Ticket {
  readonly number: number;
  readonly pid: number;
  readonly fun: string;
  readonly jid: string;
}

export interface TurnRequest {
  readonly cachedir: string;
  readonly fun: string;
  readonly jid: string;
  /** How many runs may be ahead for this one to wait for them: 0 gives up at once, and `ignore` does not look. */
  readonly patience: number | 'ignore';
}

/** The folder's name carries the version of the format. */
const FOLDER = 'state_runs.v1';
const CHOOSING_POLL_MILLISECONDS = 1;
const QUEUE_POLL_MILLISECONDS = 50;

let inRun = false;

/** Runs `action` as a part of a state run that already has its turn. State functions that it calls do not queue. */
export function withinStateRun<T>(action: () => T): T {
  const before = inRun;
  inRun = true;
  try {
    return action();
  } finally {
    inRun = before;
  }
}

/** Runs `action` when no other state run of this minion is working, or gives `refuse` the runs that are in the way. */
export function takeTurn<T>(request: TurnRequest, action: () => T, refuse: (ahead: Ticket[]) => T): T {
  if (inRun) return action();
  const folder = join(request.cachedir, FOLDER);
  const stem = join(folder, ownerName(process.pid) ?? String(process.pid));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    const own = drawTicket(folder, stem, request);
    const ahead = (): Ticket[] => readTickets(folder).filter((other) => compareTickets(other, own) < 0);
    if (request.patience !== 'ignore') {
      while (liveFiles(folder, 'choosing').length > 0) sleepSync(CHOOSING_POLL_MILLISECONDS);
      const found = ahead();
      // A plan, which may be a scheduled look for drift, is waited for: it must not turn a real run away.
      const runs = found.filter(({ fun }) => fun !== 'state.plan');
      if (runs.length > request.patience) return refuse(runs);
      while (ahead().length > 0) sleepSync(QUEUE_POLL_MILLISECONDS);
    }
    return withinStateRun(action);
  } finally {
    rmSync(`${stem}.ticket`, { force: true });
  }
}

/** The state runs of other processes, in the order of their turns. */
export function otherStateRuns(cachedir: string): Ticket[] {
  return readTickets(join(cachedir, FOLDER)).filter(({ pid }) => pid !== process.pid);
}

function drawTicket(folder: string, stem: string, { fun, jid }: TurnRequest): Ticket {
  try {
    writeFileSync(`${stem}.choosing`, '');
    const ticket = { number: (readTickets(folder).at(-1)?.number ?? 0) + 1, pid: process.pid, fun, jid };
    writeFileAtomic(`${stem}.ticket`, JSON.stringify(ticket), { durable: false });
    return ticket;
  } finally {
    rmSync(`${stem}.choosing`, { force: true });
  }
}

function compareTickets(a: Ticket, b: Ticket): number {
  return a.number - b.number || a.pid - b.pid;
}

function readTickets(folder: string): Ticket[] {
  return liveFiles(folder, 'ticket')
    .flatMap((path) => readTextIfExists(path) ?? [])
    .map((text) => JSON.parse(text) as Ticket)
    .sort(compareTickets);
}

/** The files of one kind whose writers are alive. It removes the others. */
function liveFiles(folder: string, kind: 'choosing' | 'ticket'): string[] {
  return listDirIfExists(folder).flatMap((name) => {
    if (!name.endsWith(`.${kind}`)) return [];
    if (name === `${ownerName(Number.parseInt(name, 10))}.${kind}`) return [join(folder, name)];
    rmSync(join(folder, name), { force: true });
    return [];
  });
}

/** Tells a process from any that had its number before, in this boot or an earlier one. */
function ownerName(pid: number): string | undefined {
  const status = processStatus(pid);
  return status && `${pid}-${status.startTicks}-${readTextIfExists('/proc/sys/kernel/random/boot_id')?.trim()}`;
}
