import { type JobTarget, LocalClient, noResponse } from '@brine/client';
import { Dict, dict, truthy, type Value } from '@brine/values';
import {
  type CommandLine,
  type CommandSpec,
  configureClient,
  display,
  lenientExit,
  logFlags,
  OUTPUT_FLAGS,
  prepareOutput,
  STRICT_FLAG,
  UsageError,
} from '../command/index.ts';
import { noticeNoMatch, readTarget, TARGET_FLAGS, unlessBadTarget } from '../command/target.ts';
import { ChunkedCopy } from './chunked.ts';
import { listEntries, readTexts } from './sources.ts';

export const SALT_CP: CommandSpec = {
  name: 'salt-cp',
  usage: "[options] '<target>' SOURCE DEST",
  summary: 'Copy files to the minions that match a target. Every minion on the bus can read what is sent.',
  flags: [
    ...TARGET_FLAGS,
    { names: '-C --chunked', key: 'chunked', help: 'Send in pieces: for large or binary files, and directories.' },
    { names: '-n --no-compression', key: 'gzip', stores: false, help: 'Do not compress the pieces.' },
    STRICT_FLAG,
    ...OUTPUT_FLAGS,
    ...logFlags(),
  ],
};

export async function saltCp(line: CommandLine): Promise<number> {
  const [word, ...sources] = line.words;
  const destination = sources.pop();
  if (word === undefined || !destination || sources.length === 0) throw new UsageError('Insufficient arguments');
  const target = readTarget(word, line.options);
  const { opts } = configureClient(line);
  prepareOutput(opts);
  const client = new LocalClient(opts);
  const copying = truthy(opts.get('chunked'))
    ? new ChunkedCopy(client, target, opts).send(listEntries(sources, destination))
    : copyWhole(client, target, readTexts(sources), destination);
  const results = (await unlessBadTarget(copying).finally(() => client.close())) ?? new Dict();
  if (results.size === 0) noticeNoMatch(opts);
  display(results, undefined, opts);
  if (results.size === 0) return lenientExit(opts, 2);
  return results.values().every(allCopied) ? 0 : lenientExit(opts);
}

async function copyWhole(client: LocalClient, target: JobTarget, files: Dict, dest: string): Promise<Dict> {
  const outcomes = await client.run({ ...target, fun: 'cp.recv', arg: [dict({ __kwarg__: true, files, dest })] });
  return new Dict(outcomes.map((each) => [each.id, each.kind === 'silent' ? noResponse(each.jid) : each.value]));
}

function allCopied(byPath: Value): boolean {
  return byPath instanceof Dict && byPath.values().every((result) => result === true);
}
