import { callRunner, type MasterLink, startOnMaster } from '@brine/client';
import { errorMessage, generateJid, isJid, type Logger, UserError } from '@brine/host';
import { runRunner } from '@brine/master';
import { Registry } from '@brine/plugin';
import { runners } from '@brine/runner';
import { currentUser } from '@brine/transport';
import { Dict, dict, numberAt, textAt, truthy, type Value } from '@brine/values';
import {
  ARGUMENT_FLAGS,
  type CommandLine,
  type CommandSpec,
  configureClient,
  display,
  eauthFlags,
  functionArguments,
  INTEGER,
  lenientExit,
  logFlags,
  notice,
  OUTPUT_FLAGS,
  prepareOutput,
  print,
  STRICT_FLAG,
  UsageError,
  unsupported,
} from '../command/index.ts';
import { linkAsUser } from '../command/login.ts';
import { accountToBecome, become } from '../daemon/account.ts';
import { detach, reportStart, wasDetached } from '../daemon/detach.ts';
import { printDocs } from '../output/docs.ts';
import { apartIfNeeded } from './detached-check.ts';

export const SALT_RUN: CommandSpec = {
  name: 'salt-run',
  usage: '[options] <function> [arguments]',
  summary: "Runs a runner: a function on the master's host that works with the whole fleet.",
  flags: [
    { names: '-t --timeout', key: 'timeout', value: 'SECONDS', read: INTEGER, help: 'How long to wait for minions.' },
    { names: '-d --doc --documentation', key: 'doc', help: 'Describe runners, or those of one module.' },
    { names: '--async', key: 'async', help: 'Go on in the background, and only say under which tag.' },
    { names: '--jid', key: 'jid', value: 'JID', help: 'Use this job id.' },
    { names: '--skip-grains', key: 'skip_grains', help: 'Has no effect: runners load no grains.' },
    ...ARGUMENT_FLAGS,
    ...OUTPUT_FLAGS,
    ...logFlags(),
    STRICT_FLAG,
    ...eauthFlags(),
    unsupported('--enable-profiling', 'profiling_enabled'),
  ],
};

const HEALTH_CHECK = 'health.check';

/** To a monitoring system, 1 is only a warning. A check that cannot even run must not pass for one. */
export async function saltRun(line: CommandLine): Promise<number> {
  try {
    return await apartIfNeeded(line, runAndShow);
  } catch (error) {
    if (line.words[0] !== HEALTH_CHECK || error instanceof UsageError) throw error;
    print(`CRITICAL: the master cannot be checked: ${errorMessage(error)}`);
    return 2;
  }
}

async function runAndShow(line: CommandLine): Promise<number> {
  const isInBackground = wasDetached();
  const { opts, log } = configureClient(line);
  const [name, ...words] = line.words;
  prepareOutput(opts);
  const registry = new Registry(runners);
  if (name === undefined || truthy(opts.get('doc'))) {
    const wanted = registry.names().filter((each) => !name || each === name || each.startsWith(`${name}.`));
    printDocs(new Dict(wanted.map((each) => [each, registry.get(each)?.doc ?? ''])), opts);
    return 0;
  }
  const link = await linkAsUser(opts, 'with a key too');
  if (link) return runOnMaster(link, line, opts, log);
  const jid = textAt(line.options, 'jid') ?? generateJid();
  if (!isJid(jid)) throw new UsageError('--jid must be 20 digits');
  const call = { client: 'runner', jid, name, user: currentUser(), ...functionArguments(words, opts) } as const;
  if (registry.get(name)?.name === 'state.orchestrate') call.kwargs.set('orchestration_jid', jid);
  // A misspelt name is reported here and now.
  if (truthy(line.options.get('async')) && !isInBackground && registry.get(name)) return goOnInBackground(jid, log);
  const account = accountToBecome(opts);
  if (account) become(opts, account);
  if (isInBackground) await reportStart();
  if (truthy(opts.get('show_jid'))) notice(`jid: ${jid}`, opts);

  const progress = (event: Dict): void => void display(dict({ suffix: 'progress', event }), undefined, opts);
  const { value, status } = await runRunner(opts, log, { ...call, terminal: { print, progress } });
  if (status === 'failed') throw new UserError(value as string);
  return finish(name, value, status === 'ok', opts);
}

/** For a user who is bound by rules. The master checks them, and runs the runner. */
async function runOnMaster(
  link: MasterLink,
  { words, options }: CommandLine,
  opts: Dict,
  log: Logger,
): Promise<number> {
  if (options.has('jid')) throw new UsageError('Only root can choose the --jid');
  const call = { name: words[0] ?? '', ...functionArguments(words.slice(1), opts) };
  if (truthy(options.get('async'))) return sayWhereToLook((await startOnMaster(link, 'runner', call)).jid, log);
  const { data } = await callRunner(link, call, Number.POSITIVE_INFINITY);
  return finish(call.name, data.get('return') ?? null, truthy(data.get('success')), opts);
}

function finish(name: string, value: Value, isOk: boolean, opts: Dict): number {
  // A check that was called wrongly must not pass.
  if ([HEALTH_CHECK, 'state.check'].includes(name) && typeof value === 'string') throw new UserError(value.trim());
  // A line of `None` would spoil a stream of events.
  if (name !== 'state.event' || value !== null) show(value, opts, new Registry(runners).get(name)?.outputter);
  const retcode = value instanceof Dict ? numberAt(value, 'retcode') : undefined;
  return retcode ? Math.min(Math.abs(retcode), 255) : isOk ? 0 : lenientExit(opts);
}

/** The runner gets a process of its own, as in Salt, so that it outlives a restart of the master. */
async function goOnInBackground(jid: string, log: Logger): Promise<number> {
  await detach(['--jid', jid]);
  return sayWhereToLook(jid, log);
}

function sayWhereToLook(jid: string, log: Logger): number {
  log.warning(
    'Running in asynchronous mode. Results of this execution may be collected by attaching to the master event bus ' +
      `or by examining the master job cache, if configured. This execution is running under tag salt/run/${jid}`,
  );
  return 0;
}

/** A runner chooses its outputter by returning `{outputter, data}`. With a `retcode` beside them, all three are shown. */
function show(value: Value, opts: Dict, declared: string | undefined): void {
  const outputter = (value instanceof Dict && value.has('data') && textAt(value, 'outputter')) || undefined;
  const data = outputter && (value as Dict).size === 2 ? ((value as Dict).get('data') ?? null) : value;
  display(data, outputter ?? declared, opts);
}
