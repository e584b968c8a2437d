import { fingerprint } from '@brine/crypto';
import type { Logger } from '@brine/host';
import {
  byFolder,
  isCluster,
  KEY_BITS,
  KEY_STATES,
  type KeyAction,
  type KeyState,
  keyStatesNamed,
  loadIdentity,
} from '@brine/store';
import { type Dict, dict, numberAt, str, textAt, truthy } from '@brine/values';
import {
  type CommandLine,
  configureClient,
  display,
  lenientExit,
  notice,
  prepareOutput,
  printError,
  UsageError,
} from '../command/index.ts';
import { linkAsUser } from '../command/login.ts';
import { longName } from '../command/parse.ts';
import { confirm } from '../command/prompt.ts';
import { accountToBecome, become } from '../daemon/account.ts';
import { type Keys, keysOfCluster, keysOfMaster, keysOnDisk } from './keys.ts';
import { generateSignature } from './signature.ts';
import { ACTION_FLAGS } from './spec.ts';

export async function saltKey(line: CommandLine): Promise<number> {
  const bits = numberAt(line.options, 'keysize') ?? KEY_BITS.least;
  if (bits < KEY_BITS.least) throw new UsageError(`The minimum value for keysize is ${KEY_BITS.least}`);
  if (bits > KEY_BITS.most) throw new UsageError(`The maximum value for keysize is ${KEY_BITS.most}`);
  const { opts, log } = configureClient(line, 'key_logfile');
  const { action, argument } = chooseAction(line, log);
  prepareOutput(opts);
  if (action === 'gen_signature') return generateSignature(opts);
  const link = action === 'gen_keys' ? undefined : await linkAsUser(opts);
  // What is written to the master's folders must belong to its user. A new key pair is the caller's.
  const account = link || (action === 'gen_keys' && !line.options.has('user')) ? undefined : accountToBecome(opts);
  if (account) become(opts, account);
  const own = () => (isCluster(opts) ? keysOfCluster(opts, (message) => log.warning(message)) : keysOnDisk(opts));
  const keys = link ? keysOfMaster(link) : await own();
  if (action === 'accept' || action === 'reject' || action === 'delete') return change(keys, action, argument, opts);
  const answer = action === 'gen_keys' ? generate(argument, opts) : await look(keys, action, argument);
  display(answer, 'key', opts);
  return answer.size > 0 ? 0 : lenientExit(opts);
}

function chooseAction({ words, options }: CommandLine, log: Logger): { action: string; argument: string } {
  const [flag, ...others] = ACTION_FLAGS.filter(({ key }) => truthy(options.get(key)));
  if (words.length > 0 && flag?.key === 'delete_all') {
    throw new UsageError('Delete all takes no arguments. Use -d to delete specified keys');
  }
  if (words.length > 0) log.warning(`Ignoring ${words.join(' ')}. Quote a glob, and separate several with commas.`);
  if (others.length > 0)
    log.warning(`Ignoring ${others.map(longName).join(' and ')}: salt-key does one thing at a time.`);
  if (!flag || flag.key === 'list_all') return { action: 'list', argument: 'all' };
  return { action: flag.key.replace(/_all$/, ''), argument: flag.value ? str(options.get(flag.key) ?? '') : '*' };
}

function look(keys: Keys, action: string, argument: string): Promise<Dict> {
  if (action === 'print' || action === 'finger') return keys[action](argument);
  if (!keyStatesNamed(argument)) throw new UsageError(`'${argument}' is not a valid argument to '--list'`);
  return keys.list(argument);
}

/** A pair that exists is kept. */
function generate(name: string, opts: Dict): Dict {
  if (name.includes('/')) throw new UsageError('--gen-keys takes a name. Give the folder with --gen-keys-dir.');
  const { publicPem } = loadIdentity(
    textAt(opts, 'gen_keys_dir') ?? '.',
    name,
    numberAt(opts, 'keysize') ?? KEY_BITS.least,
  );
  return dict({ return: fingerprint(publicPem, textAt(opts, 'hash_type')) });
}

async function change(keys: Keys, action: KeyAction, globs: string, opts: Dict): Promise<number> {
  const states = statesOpenTo(action, opts);
  const selection = await keys.match(states, globs);
  if (selection.size === 0) {
    notice(`The key glob '${globs}' does not match any ${nameStates(action === 'delete' ? [] : states)} keys.`, opts);
    return lenientExit(opts);
  }
  const done = `${action.replace(/e$/, '')}ed`;
  const [asks, quiet] = [!truthy(opts.get('yes')), truthy(opts.get('quiet'))];
  if (asks || !quiet) {
    notice(`The following keys are going to be ${done}:`, opts);
    display(byFolder(selection), 'key', opts);
  }
  if (asks && !(await confirm(action !== 'delete', opts))) return lenientExit(opts);
  const { changed, invalid } = await keys.change(action, selection);
  for (const id of invalid) printError(`Unable to accept invalid key for ${id}.`);
  if (!quiet) for (const id of changed) notice(`Key for minion ${id} ${done}.`, opts);
  return invalid.length > 0 ? lenientExit(opts) : 0;
}

function statesOpenTo(action: KeyAction, opts: Dict): readonly KeyState[] {
  if (action === 'delete') return KEY_STATES;
  const opposite = action === 'accept' ? 'rejected' : 'accepted';
  const states: KeyState[] = ['pending'];
  if (truthy(opts.get('include_all')) || truthy(opts.get(`include_${opposite}`))) states.push(opposite);
  if (truthy(opts.get('include_denied'))) states.push('denied');
  return states;
}

function nameStates(states: readonly KeyState[]): string {
  const names = ['unaccepted', ...states.slice(1)];
  return names.length === 1 ? 'unaccepted' : `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
}
