import { readFileSync } from 'node:fs';
import { findUser } from '@brine/host';
import { type Args, defineState, failed, param, reporting, type StateContext, succeeded } from '@brine/plugin';
import { Dict, dict, str, type Value } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import { accessOf } from '../file/access.ts';
import { describeDifference } from '../file/content.ts';
import { guarded, type Step } from '../file/define.ts';
import { lackOfAccounts } from '../file/foresight.ts';
import { openSource } from '../file/source/index.ts';
import { renderSource, templateVariables } from '../file/templates.ts';
import { dropJob, dropVariable, type Edit, putJob, putVariable } from './edits.ts';
import { timeParams } from './functions.ts';
import { type Job, needsCrontab, readRaw, writeRaw } from './table.ts';

const name = param.text();
const user = param.text('root');

/** `kind` and `name` open every comment. */
function planEdit(context: StateContext, kind: string, name: string, user: string, prepare: () => Edit): Step {
  const step = guarded(() => {
    const edit = prepare();
    const subject = `${kind} ${name}`;
    if (edit.status === 'present') return succeeded(`${subject} already present`);
    if (edit.status === 'absent') return succeeded(`${subject} ${context.test ? 'is' : 'already'} absent`);
    const [verb, place] = { new: ['added', 'to'], updated: ['updated'], removed: ['removed', 'from'] }[edit.status];
    return {
      comment: `${subject} is set to be ${verb}`,
      foresee: () => ({ changes: new Dict([[user, name]]), ...lackOfAccounts(accessOf({ user })) }),
      apply() {
        const complaint = edit.commit();
        const gap = edit.status === 'removed' ? '' : '\n';
        if (complaint) return failed(`${subject} for user ${user} failed to commit with error ${gap}${complaint}`);
        return succeeded(`${subject} ${verb}${place ? ` ${place} ${user}'s crontab` : ''}`, new Dict([[user, name]]));
      },
    };
  });
  return { ...step, name };
}

/** False, the default, stands for the command itself. */
function identifierFor(given: Value, cmd: string): string | null {
  if (given === false) return cmd;
  return given === null || given === '' ? null : str(given);
}

const fileParams = {
  name,
  source_hash: param.value(''),
  source_hash_name: optionalText(null),
  user,
  template: optionalText(null),
  context: param.value(null),
  replace: param.flag(true),
  defaults: param.value(null),
  backup: param.unsupported('', 'a crontab is not a file that Brine manages'),
  kwargs: param.keywords(),
};

function wantedText(context: StateContext, args: Args<typeof fileParams>): string {
  const { saltenv } = context;
  const request = { source: args.name, sourceHash: args.source_hash, sourceHashName: args.source_hash_name, saltenv };
  const source = openSource(context, request);
  if (!args.template) return readFileSync(source.fetch(), 'utf8');
  const variables = dict({ source: source.url, user: args.user }).update(args.kwargs).update(templateVariables(args));
  return renderSource(context, source.url, source.fetch(), { engine: args.template, saltenv, variables }).toString();
}

function planFile(context: StateContext, args: Args<typeof fileParams>): Step {
  const { user } = args;
  if (!findUser(user)) return failed(`Could not identify group for user ${user}`);
  const old = readRaw(user);
  if (!args.replace && old !== '') return succeeded(`User ${user} already has a crontab. No changes made`);
  const text = wantedText(context, args);
  if (text === old) return succeeded(`Crontab for user ${user} is in the correct state`);
  // Salt compares with one blank line when there is no table.
  const diff = describeDifference(Buffer.from(old || '\n'), Buffer.from(text));
  return {
    comment: `The following values are set to be changed:\ndiff: ${diff}\n`,
    foresee: reporting({ diff }),
    apply() {
      const { status, stderr } = writeRaw(user, text);
      if (status !== 0) return failed(`Unable to update user ${user} crontab. Error: ${stderr.trimEnd()}`);
      return succeeded(`Crontab for user ${user} was updated`, { diff });
    },
  };
}

export const cronStates = [
  defineState({
    name: 'cron.present',
    doc: 'Keeps a job in a crontab. It is known by `identifier`, which defaults to the command. A time may be `random`, or `LOW:HIGH`.',
    params: {
      name,
      user,
      ...timeParams(param.text('*')),
      comment: param.text(null),
      commented: param.flag(false),
      identifier: param.value(false),
      special: optionalText(null),
    },
    plan(context, args) {
      const cmd = args.name.trim();
      const job = { ...args, cmd, identifier: identifierFor(args.identifier, cmd) };
      const wanted = args.special ? { ...job, spec: args.special } : job;
      return planEdit(context, 'Cron', cmd, args.user, () => putJob(args.user, wanted));
    },
  }),
  defineState({
    name: 'cron.absent',
    doc: 'Removes a job from a crontab. One that runs at a named time, such as `@reboot`, needs `special`.',
    params: { name, user, identifier: param.value(false), special: optionalText(null), kwargs: param.keywords() },
    plan(context, { special, ...args }) {
      const cmd = args.name.trim();
      const identifier = identifierFor(args.identifier, cmd);
      const runsAt = (job: Job): boolean => !('spec' in job) || job.spec === special;
      const kind = special ? 'special' : 'crons';
      return planEdit(context, 'Cron', cmd, args.user, () => dropJob(args.user, { cmd, identifier, kind, runsAt }));
    },
  }),
  defineState({
    name: 'cron.env_present',
    doc: 'Keeps a variable in a crontab.',
    params: { name, value: param.text(null), user },
    plan: (context, args) =>
      planEdit(context, 'Cron env', args.name, args.user, () => putVariable(args.user, args.name, args.value)),
  }),
  defineState({
    name: 'cron.env_absent',
    doc: 'Removes a variable from a crontab.',
    params: { name, user },
    plan: (context, args) =>
      planEdit(context, 'Cron env', args.name.trim(), args.user, () => dropVariable(args.user, args.name.trim())),
  }),
  defineState({
    name: 'cron.file',
    doc: "Makes the source that `name` gives a user's whole crontab.",
    params: fileParams,
    plan: (context, args) => guarded(() => planFile(context, args)),
  }),
].map((each) => ({ ...each, unavailable: needsCrontab }));
