import { generateJid, isJid, UserError } from '@brine/host';
import { runRunner } from '@brine/master';
import { runners } from '@brine/runner';
import { currentUser } from '@brine/transport';
import { Dict, dict, textAt, truthy, type Value } from '@brine/values';
import {
  ARGUMENT_FLAGS,
  type CommandLine,
  type CommandSpec,
  configureClient,
  display,
  EAUTH_FLAGS,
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
import { accountToBecome, become } from '../daemon/account.ts';
import { printDocs } from '../output/docs.ts';

export const SALT_RUN: CommandSpec = {
  name: 'salt-run',
  usage: '[options] <function> [arguments]',
  summary: "Runs a runner: a function on the master's host that works with the whole fleet.",
  flags: [
    { names: '-t --timeout', key: 'timeout', value: 'SECONDS', read: INTEGER, help: 'How long to wait for minions.' },
    { names: '-d --doc --documentation', key: 'doc', help: 'Describe runners, or those of one module.' },
    { names: '--jid', key: 'jid', value: 'JID', help: 'Use this job id.' },
    { names: '--skip-grains', key: 'skip_grains', help: 'Has no effect: runners load no grains.' },
    ...ARGUMENT_FLAGS,
    ...OUTPUT_FLAGS,
    ...logFlags(),
    STRICT_FLAG,
    ...EAUTH_FLAGS,
    unsupported('--async', 'async'),
    unsupported('--enable-profiling', 'profiling_enabled'),
  ],
};

export async function saltRun(line: CommandLine): Promise<number> {
  const { opts, log } = configureClient(line);
  const [name, ...words] = line.words;
  prepareOutput(opts);
  if (name === undefined || truthy(opts.get('doc'))) {
    const wanted = runners.filter((runner) => !name || runner.name === name || runner.name.startsWith(`${name}.`));
    printDocs(new Dict(wanted.map((runner) => [runner.name, runner.doc])), opts);
    return 0;
  }
  const jid = textAt(line.options, 'jid') ?? generateJid();
  if (!isJid(jid)) throw new UsageError('--jid must be 20 digits');
  const user = currentUser();
  const account = accountToBecome(opts);
  if (account) become(opts, account);
  if (truthy(opts.get('show_jid'))) notice(`jid: ${jid}`, opts);

  const progress = (event: Dict): unknown => display(dict({ suffix: 'progress', event }), undefined, opts);
  const terminal = { print, progress };
  const { value, status } = await runRunner(opts, log, {
    client: 'runner',
    jid,
    name,
    user,
    terminal,
    ...functionArguments(words, opts),
  });
  if (status === 'failed') throw new UserError(value as string);
  show(value, opts);
  return status === 'ok' ? 0 : lenientExit(opts);
}

/** A runner chooses its outputter by returning `{outputter, data}`. */
function show(value: Value, opts: Dict): void {
  const outputter = value instanceof Dict && value.size === 2 && value.has('data') && textAt(value, 'outputter');
  if (outputter) display((value as Dict).get('data') ?? null, outputter, opts);
  else if (value !== null) display(value, undefined, opts);
}
