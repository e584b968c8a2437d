import { type Job, LocalClient, lookupAdvice, narrowToSubset } from '@brine/client';
import { UserError } from '@brine/host';
import { type Dict, numberAt, str, truthy } from '@brine/values';
import { dumpYamlForOutputter } from '@brine/yaml';
import { DetailedExit } from '../command/detailed-exit.ts';
import {
  type CommandLine,
  configureClient,
  display,
  helpText,
  lenientExit,
  notice,
  prepareOutput,
  print,
  printError,
  UsageError,
  write,
} from '../command/index.ts';
import { linkAsUser } from '../command/login.ts';
import { noticeNoMatch, unlessBadTarget } from '../command/target.ts';
import { wantsLiveProgress } from '../command/terminal.ts';
import { EXIT_INCOMPLETE, readJob } from './job.ts';
import { reportNoReturn, SaltRun } from './run.ts';
import { SALT } from './spec.ts';

const EXIT_INTERRUPTED = 130;

export async function salt(line: CommandLine): Promise<number> {
  const { words, options } = line;
  if (truthy(options.pop('config_dump'))) {
    write(dumpYamlForOutputter(configureClient(line).opts));
    return 0;
  }
  if (!hasEnoughWords(line)) return options.has('detailed_exitcode') ? 1 : EXIT_INCOMPLETE;
  const job = readJob(words, options);
  const detailed = DetailedExit.ifAsked(options, job.fun);
  // As in Salt, `-t 0` asks for the configured timeout.
  if ((numberAt(options, 'timeout') ?? 1) <= 0) options.delete('timeout');
  const { opts } = configureClient(line);
  // `state_output: filter` reads the job's own arguments.
  opts.set('arg', [...(job.arg ?? [])]);
  prepareOutput(opts);
  const client = new LocalClient(opts, await linkAsUser(opts));
  try {
    if (!truthy(opts.get('preview_target'))) {
      const code = await runJob(client, job, opts, detailed);
      return detailed?.code(code) ?? code;
    }
    const minions = await client.preview(job);
    display(minions, undefined, opts);
    return minions.length > 0 ? 0 : reportNoReturn();
  } finally {
    client.close();
  }
}

function hasEnoughWords({ words, options }: CommandLine): boolean {
  const needed = truthy(options.get('preview_target')) ? 1 : 2;
  if (words.length >= needed || truthy(options.get('doc'))) return true;
  write(helpText(SALT));
  printError(
    `\n${words.length === 0 ? 'Cannot execute command without defining a target' : 'Incomplete options passed'}.\n`,
  );
  return false;
}

async function runJob(client: LocalClient, wholeJob: Job, opts: Dict, detailed?: DetailedExit): Promise<number> {
  let run: SaltRun | undefined;
  process.once('SIGINT', () => {
    printError('\nExiting gracefully on Ctrl-c');
    if (run?.jid) printError(`This job's jid is: ${run.jid}\n${lookupAdvice(run.jid)}`);
    process.exit(lenientExit(opts, EXIT_INTERRUPTED));
  });
  const subset = numberAt(opts, 'subset') ?? 0;
  if (subset < 0) throw new UsageError('--subset cannot be negative');
  const job = subset > 0 ? await narrowToSubset(client, wholeJob, subset) : wholeJob;
  const size = await batchSize(client, job, opts);
  if (size !== undefined && job.deliverWithin) {
    throw new UserError('A job cannot both run in batches and wait for absent minions. Nothing was sent.');
  }
  if (truthy(opts.get('async')) && !truthy(opts.get('static'))) {
    if (size !== undefined) throw new UserError('Brine cannot run batches with --async. Nothing was sent.');
    return publishOnly(client, job, opts);
  }
  // `--progress` draws a bar of its own.
  const isWatched = wantsLiveProgress(opts, job.fun) && !truthy(opts.get('progress'));
  run = new SaltRun(client, { ...job, isWatched }, opts, detailed);
  return size === undefined ? run.together() : run.inBatches(size);
}

async function batchSize(client: LocalClient, job: Job, opts: Dict): Promise<string | undefined> {
  const size = opts.get('batch');
  if (size) return str(size);
  const limit = numberAt(opts, 'batch_safe_limit') ?? 0;
  if (limit <= 1 || (await client.preview(job)).length < limit) return undefined;
  notice('\nNOTICE: Too many minions targeted, switching to batch execution.', opts);
  return str(opts.get('batch_safe_size') ?? 8);
}

async function publishOnly(client: LocalClient, job: Job, opts: Dict): Promise<number> {
  const publication = await unlessBadTarget(client.publish(job));
  if (!publication) noticeNoMatch(opts);
  print(`Executed command with job ID: ${publication?.jid ?? 0}`);
  return publication ? 0 : lenientExit(opts, 2);
}
