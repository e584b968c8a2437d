import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { failed, param, StateFailure, succeeded } from '@brine/plugin';
import { parseWithFormat, unknownDirective } from '@brine/schedule';
import { compareText, type Dict, str } from '@brine/values';
import { defineFileState, pathParam } from '../define.ts';
import { isDirectory } from '../paths.ts';
import { removePath } from '../trees.ts';

interface Backup {
  readonly name: string;
  /** The time on the wall clock, held in the UTC fields. */
  readonly time: Date;
}

const DAY_MS = 86_400_000;
const prefix = (length: number) => (backup: Backup) => backup.time.toISOString().slice(0, length);

/** For each rule, what the backups of one period have in common. */
const PERIODS = new Map<string, (backup: Backup) => string | number>([
  ['most_recent', ({ name }) => name],
  ['first_of_hour', prefix(13)],
  ['first_of_day', prefix(10)],
  // Day 0 was a Thursday, and weeks start on Monday.
  ['first_of_week', ({ time }) => Math.floor((time.getTime() / DAY_MS + 3) / 7)],
  ['first_of_month', prefix(7)],
  ['first_of_year', prefix(4)],
]);

function timeOf(folder: string, name: string, format: string | null): Date | undefined {
  if (format === null) {
    const { mtime } = lstatSync(join(folder, name));
    return new Date(mtime.getTime() - mtime.getTimezoneOffset() * 60_000);
  }
  const parts = parseWithFormat(name, format)?.parts;
  if (!parts) return undefined;
  const { year = 1900, month = 1, day = 1, hour = 0, minute = 0, second = 0 } = parts;
  return new Date(Date.UTC(year, month - 1, day, hour, minute, second));
}

function namesToKeep(oldestFirst: readonly Backup[], retain: Dict): Set<string> {
  return new Set(
    [...retain].flatMap(([rule, count]) => {
      const periodOf = PERIODS.get(str(rule));
      if (!periodOf) throw new StateFailure(`'${str(rule)}' is not one of ${[...PERIODS.keys()].join(', ')}`);
      if (!/^(all|\d+)$/.test(str(count))) throw new StateFailure(`'${str(rule)}' must be a number or 'all'`);
      const firsts = new Map<string | number, string>();
      for (const backup of oldestFirst) if (!firsts.has(periodOf(backup))) firsts.set(periodOf(backup), backup.name);
      // Salt keeps one week more than it is asked to, and a move must not cost a backup.
      const kept = count === 'all' ? firsts.size : Number(str(count)) + (rule === 'first_of_week' ? 1 : 0);
      return [...firsts.values()].reverse().slice(0, kept);
    }),
  );
}

export const retentionSchedule = defineFileState({
  name: 'file.retention_schedule',
  doc: 'Thins out the backups in a folder. `retain` gives a number or `all` for most_recent and for first_of_hour, day, week, month and year. A backup is dated by its name if there is a `strptime_format`, and else by when it was modified.',
  params: {
    name: pathParam,
    retain: param.dict(),
    strptime_format: param.text(null),
    timezone: param.unsupported(null, "times are the host's"),
  },
  plan(_, { name: folder, retain, strptime_format }) {
    if (!isDirectory(folder)) return failed('Name provided to file.retention must be a directory');
    const unknown = unknownDirective(strptime_format ?? '');
    if (unknown) return failed(`Brine does not support ${unknown} in strptime_format`);
    const names = ['.', '..', ...readdirSync(folder)].sort(compareText).reverse();
    const backups = names.flatMap((name) => {
      const time = /^\.\.?$/.test(name) ? undefined : timeOf(folder, name, strptime_format || null);
      return time ? [{ name, time }] : [];
    });
    const dated = new Set(backups.map(({ name }) => name));
    const kept = namesToKeep(
      backups.reverse().sort((a, b) => a.time.getTime() - b.time.getTime()),
      retain,
    );
    const deleted = names.filter((name) => dated.has(name) && !kept.has(name));
    const summary = (verb: string): string => `${deleted.length} backups ${verb} removed from ${folder}.\n`;
    if (deleted.length === 0) return succeeded(summary('were'));
    const changes = {
      retained: names.filter((name) => kept.has(name)),
      deleted,
      ignored: names.filter((name) => !dated.has(name)),
    };
    return {
      comment: summary('would have been'),
      changes,
      apply() {
        for (const name of deleted) removePath(join(folder, name));
        return succeeded(summary('were'), changes);
      },
    };
  },
});
