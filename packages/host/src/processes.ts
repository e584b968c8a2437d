import { readFileSync } from 'node:fs';
import { errorCode } from './errors.ts';
import { listDirIfExists, readTextIfExists } from './files.ts';

export interface ProcessStatus {
  readonly parent: number;
  /** Clock ticks from boot to its start: with the pid, this names one process for good. */
  readonly startTicks: number;
}

/** Undefined once the process has ended, even if its parent has not yet collected it. */
export function processStatus(pid: number): ProcessStatus | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch {
    return undefined;
  }
  // The command's name, in brackets, may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? undefined : { parent: Number(fields[1]), startTicks: Number(fields[19]) };
}

/** A process and all that descend from it, parents first. */
export function processTree(root: number): number[] {
  const children = new Map<number, number[]>();
  for (const pid of listDirIfExists('/proc').map(Number).filter(Number.isInteger)) {
    const parent = processStatus(pid)?.parent;
    if (parent !== undefined) children.set(parent, [...(children.get(parent) ?? []), pid]);
  }
  const tree = [root];
  for (const pid of tree) tree.push(...(children.get(pid) ?? []));
  return tree;
}

/** Parents are signalled first, so that none carries on after seeing its child die. */
export function signalTree(root: number, signal: number | NodeJS.Signals): void {
  for (const pid of processTree(root)) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (errorCode(error) !== 'ESRCH') throw error;
    }
  }
}

/** The process that a pid file names, if it lives and has `name` in its command line. */
export function pidInFile(path: string, name: string): number | undefined {
  const pid = Number(readTextIfExists(path));
  return processStatus(pid) && readTextIfExists(`/proc/${pid}/cmdline`)?.includes(name) ? pid : undefined;
}
