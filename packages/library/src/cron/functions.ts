import { readFileSync } from 'node:fs';
import type { RunResult } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { optionalText } from '../accounts/params.ts';
import { attempt } from '../file/errors.ts';
import { dropJob, dropVariable, type Edit, putJob, putVariable } from './edits.ts';
import { type Job, needsCrontab, readRaw, readTable, TIME_FIELDS, writeRaw } from './table.ts';

const user = param.text();
const cmd = param.text();
const identifier = optionalText(null);
const labelParams = { commented: param.flag(false), comment: param.text(null), identifier };

export function timeParams<P>(each: P) {
  return { minute: each, hour: each, daymonth: each, month: each, dayweek: each };
}

const carryOut = (edit: Edit): string => edit.commit() ?? edit.status;

function install({ user, path }: { user: string; path: string }): RunResult {
  return writeRaw(
    user,
    attempt('Cannot read the new crontab', () => readFileSync(path, 'utf8')),
  );
}

export const cronFunctions = [
  defineFunction({
    name: 'cron.raw_cron',
    doc: "The text of a user's crontab.",
    params: { user },
    run: (_, args) => readRaw(args.user),
  }),
  defineFunction({
    name: 'cron.list_tab',
    aliases: ['cron.ls'],
    doc: "A user's crontab as data: the unmanaged lines, then the managed jobs and variables.",
    params: { user },
    run(_, args) {
      const { pre, crons, special, env } = readTable(args.user);
      return { pre, crons, special, env };
    },
  }),
  defineFunction({
    name: 'cron.get_entry',
    doc: 'The managed job with this identifier, or else with this command. False if there is none.',
    params: { user, identifier, cmd: optionalText(null) },
    run(_, args) {
      const { crons, special } = readTable(args.user);
      const isIt = (job: Job): boolean => (args.identifier ? job.identifier === args.identifier : job.cmd === args.cmd);
      return [...crons, ...special].find(isIt) ?? false;
    },
  }),
  defineFunction({
    name: 'cron.set_job',
    doc: 'Adds or updates a job. A time may be `random`, or `LOW:HIGH` for a random value in that range.',
    params: { user, ...timeParams(param.text()), cmd, ...labelParams },
    run: (_, args) => carryOut(putJob(args.user, args)),
  }),
  defineFunction({
    name: 'cron.set_special',
    doc: 'Adds or updates a job that runs at a named time, such as `@reboot`.',
    params: { user, special: param.text(), cmd, ...labelParams },
    run: (_, args) => carryOut(putJob(args.user, { ...args, spec: args.special })),
  }),
  defineFunction({
    name: 'cron.rm_job',
    aliases: ['cron.rm'],
    doc: 'Removes a job, provided that it runs at whichever times are given.',
    params: { user, cmd, ...timeParams(param.text(null)), identifier },
    run(_, args) {
      const fits = (held: string, given: string | null): boolean =>
        given === null || given === held || (given.toLowerCase() === 'random' && held !== '*');
      const runsAt = (job: Job): boolean => 'minute' in job && TIME_FIELDS.every((it) => fits(job[it], args[it]));
      return carryOut(dropJob(args.user, { ...args, kind: 'crons', runsAt }));
    },
  }),
  defineFunction({
    name: 'cron.rm_special',
    doc: 'Removes a job that runs at a named time.',
    params: { user, cmd, special: optionalText(null), identifier },
    run(_, args) {
      const runsAt = (job: Job): boolean => 'spec' in job && job.spec === (args.special ?? job.spec);
      return carryOut(dropJob(args.user, { ...args, kind: 'special', runsAt }));
    },
  }),
  defineFunction({
    name: 'cron.set_env',
    doc: "Sets a variable in a user's crontab.",
    params: { user, name: param.text(), value: param.text(null) },
    run: (_, args) => carryOut(putVariable(args.user, args.name, args.value)),
  }),
  defineFunction({
    name: 'cron.rm_env',
    doc: "Removes a variable from a user's crontab.",
    params: { user, name: param.text() },
    run: (_, args) => carryOut(dropVariable(args.user, args.name)),
  }),
  defineFunction({
    name: 'cron.write_cron_file',
    doc: "Replaces a user's crontab with a file, and says whether that worked.",
    params: { user, path: param.text() },
    run: (_, args) => install(args).status === 0,
  }),
  defineFunction({
    name: 'cron.write_cron_file_verbose',
    doc: 'As `cron.write_cron_file`, but gives the status and output of `crontab`.',
    params: { user, path: param.text() },
    run(_, args) {
      const { pid, status, stdout, stderr } = install(args);
      return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
    },
  }),
].map((each) => ({ ...each, unavailable: needsCrontab }));
