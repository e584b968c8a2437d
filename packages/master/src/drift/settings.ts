import { createHash } from 'node:crypto';
import { OptionError } from '@brine/host';
import { compileTarget, TargetError } from '@brine/match';
import { readSection, sectionOf } from '@brine/runner';
import { type Dict, dictAt } from '@brine/values';

const DEFAULTS = { interval: 3600, splay: 900, target: '*' };

export type DriftSettings = ReturnType<typeof readSection<typeof DEFAULTS>>;

/** The `drift` option. Undefined without one. Throws `OptionError`. */
export function readDriftSettings(opts: Dict): DriftSettings | undefined {
  if (!dictAt(opts, 'drift')) return undefined;
  const given = sectionOf('drift', opts.get('drift'), Object.keys(DEFAULTS));
  const read = readSection('drift', given, DEFAULTS);
  const splay = given.has('splay') ? read.splay : read.interval / 4;
  const fault = (key: string, problem: string) =>
    new OptionError(['drift', key], `The option 'drift.${key}' ${problem}`);
  if (read.interval < 1) throw fault('interval', 'must be 1 second or more');
  if (splay > read.interval) throw fault('splay', "must not be longer than 'interval'");
  try {
    compileTarget(read.target, 'compound', { nodegroups: dictAt(opts, 'nodegroups') });
  } catch (error) {
    throw error instanceof TargetError ? fault('target', `is not a compound target: ${error.message}`) : error;
  }
  return { ...read, splay };
}

/**
 * Whether a minion's turn comes after `from` and by `until`, in seconds since the epoch. Its place in the splay follows
 * from its id, so a restart or another master keeps the same times.
 */
export function isDue(
  id: string,
  { interval, splay }: Pick<DriftSettings, 'interval' | 'splay'>,
  from: number,
  until: number,
): boolean {
  const offset = (createHash('sha256').update(id).digest().readUInt32BE() / 2 ** 32) * splay;
  return Math.floor((until - offset) / interval) > Math.floor((from - offset) / interval);
}
