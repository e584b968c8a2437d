import { readlinkSync } from 'node:fs';
import { loadMinionConfig } from '@brine/config';
import { errorMessage, generateJid } from '@brine/host';
import { Caller, isMasterless } from '@brine/minion';
import { destinationsOf } from '@brine/returners';
import { type CallResult, checkSettings, type MinionData, openLocalMinion, returnNow } from '@brine/runtime';
import { Dict, dict, type PyError, textAt, textsAt, truthy, type Value } from '@brine/values';
import { parseArgument } from '@brine/yaml';
import { DetailedExit } from '../command/detailed-exit.ts';
import {
  type CommandLine,
  type Configured,
  configure,
  display,
  functionArguments,
  helpText,
  prepareOutput,
  printError,
  write,
  writeError,
} from '../command/index.ts';
import { wantsLiveProgress } from '../command/terminal.ts';
import { accountToBecome, become, prepareFolders } from '../daemon/account.ts';
import { printDocs } from '../output/docs.ts';
import { SALT_CALL } from './spec.ts';

const EXIT_NO_FUNCTION = 255;
const EXIT_NO_ARGUMENTS = 1;

export async function saltCall(line: CommandLine): Promise<number> {
  const [name, ...words] = line.words;
  if (name === undefined && !line.options.has('doc') && !line.options.has('grains_run')) {
    write(helpText(SALT_CALL));
    return EXIT_NO_ARGUMENTS;
  }
  const detailed = DetailedExit.ifAsked(line.options, name);
  const configured = configure(withLocalRoots(line), loadMinionConfig);
  const { opts } = configured;
  opts.set('__cli', 'salt-call');
  if (wantsLiveProgress(opts, name)) opts.set('__terminal__', readlinkSync('/proc/self/fd/2'));
  prepareOutput(opts);
  const account = accountToBecome(opts);
  if (account || !isMasterless(opts)) prepareFolders(opts, account, ['pki_dir', 'cachedir']);
  if (account) become(opts, account);

  if (truthy(opts.get('doc'))) printDocs(openLocalMinion(configured).run('sys.doc', line.words).value as Dict, opts);
  else if (truthy(opts.get('grains_run')))
    display(dict({ local: openLocalMinion(configured).context().grains }), 'nested', opts);
  else {
    const code = await callAndShow(configured, name as string, words, detailed);
    return detailed?.code(code) ?? code;
  }
  return 0;
}

function withLocalRoots(line: CommandLine): CommandLine {
  const { options } = line;
  if (options.has('local')) options.set('file_client', 'local');
  for (const kind of ['file', 'pillar']) {
    const roots = textsAt(options, `${kind}_root`);
    if (roots.length === 0) continue;
    options.set(`${kind}_roots`, dict({ base: roots }));
    if (!options.has('local')) printError(`Warning: --${kind}-root counts only with --local or file_client: local`);
  }
  return line;
}

async function callAndShow(
  { opts, log }: Configured,
  name: string,
  words: string[],
  detailed?: DetailedExit,
): Promise<number> {
  const { args, kwargs } = functionArguments(words, opts);
  const metadata = opts.has('metadata') ? parseArgument(textAt(opts, 'metadata') ?? '') : undefined;
  const retKwargs = parseArgument(textAt(opts, 'return_kwargs') ?? '');
  const destinations = destinationsOf(
    opts,
    dict({ ret: opts.get('return'), ret_config: opts.get('return_config'), ret_kwargs: retKwargs }),
  );
  const jid = generateJid();
  const asReturn = ({ value, retcode, outputter }: CallResult): Dict =>
    dict({
      jid,
      return: value,
      retcode,
      out: outputter,
      id: opts.get('id'),
      fun: name,
      fun_args: words,
      metadata,
    });
  const finish = async (data: () => MinionData, result: CallResult): Promise<number> => {
    if (opts.has('__terminal__')) writeError('\x1b[K');
    detailed?.add(result.value);
    const exitCode = show(opts, name, result, asReturn(result));
    if (result.error || destinations.length === 0) return exitCode;
    const problems = await returnNow(data(), log, asReturn(result).set('success', result.success), destinations);
    for (const problem of problems) printError(`Warning: ${problem}`);
    return exitCode || Number(problems.length > 0 && truthy(opts.get('strict_exit')));
  };
  if (isMasterless(opts)) {
    const minion = openLocalMinion({ opts, log });
    if (destinations.length > 0) checkSettings(minion.context(), destinations);
    return finish(() => minion.context(), minion.run(name, args, kwargs, { metadata }));
  }
  const caller = new Caller(opts, log);
  try {
    await caller.connect();
    checkSettings(caller.data, destinations);
    const result = await caller.call({ name, args, kwargs, details: { metadata } });
    const exitCode = await finish(() => caller.data, result);
    if (result.error || truthy(opts.get('no_return_event'))) return exitCode;
    return await caller.report(asReturn(result)).then(
      () => exitCode,
      (error) => {
        printError(`salt-call: error: The master did not get this result. ${errorMessage(error)}`);
        return exitCode || 1;
      },
    );
  } finally {
    await caller.close();
  }
}

function show(opts: Dict, name: string, result: CallResult, whole: Value): number {
  if (result.error) return explain(name, result.error);
  const withMetadata = truthy(opts.get('print_metadata'));
  const shown = new Dict([['local', withMetadata ? whole : result.value]]);
  display(shown, withMetadata ? 'nested' : (result.outputter ?? 'nested'), opts, result.retcode);
  // An exit status has eight bits, and a failure must never wrap round to 0.
  if (truthy(opts.get('retcode_passthrough'))) return result.retcode && (result.retcode & 0xff || 1);
  return result.success ? 0 : 1;
}

/** Salt's wording, which scripts match. */
function explain(name: string, { kind, message }: PyError): number {
  if (kind === 'KeyError' && message.startsWith(`'${name}' is not available`)) {
    printError(message);
    return EXIT_NO_FUNCTION;
  }
  if (kind === 'TypeError') printError(`\nPassed invalid arguments: ${message}.\n\nSee: salt-call -d ${name}`);
  else if (kind === 'SaltInvocationError') printError(message);
  else if (kind === 'CommandNotFoundError') printError(`Command required for '${name}' not found: ${message}`);
  else printError(`Error running '${name}': ${message}`);
  return 1;
}
