import { generateSecret, sameSecret } from '@brine/crypto';
import { isJid, readTextIfExists, statIfExists, writeFileAtomic } from '@brine/host';
import { TargetError } from '@brine/match';
import { type Peer, rootKeyPath } from '@brine/transport';
import { Dict, dict, dictAt, listAt, str, textAt, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Publisher } from '../jobs/publisher.ts';
import type { SaltReceipts } from '../jobs/salt-receipts.ts';
import { answerRunnerCommand } from './runner-commands.ts';

const COMMANDS = ['publish', 'brine_match', 'runner', 'wheel'];

/** Passed from a client's `kwargs` into the publication. */
const PASSED_ON = [
  'master_id',
  'metadata',
  'ret_config',
  'ret_kwargs',
  'module_executors',
  'executor_opts',
  'start_event',
];

/** Answers the commands on the master's host, which prove themselves with the root key. */
export class LocalCommands {
  private readonly scope: MasterCore;
  private readonly publisher: Publisher;
  private readonly receipts: SaltReceipts;
  private readonly rootKey: string;

  constructor(scope: MasterCore, publisher: Publisher, receipts: SaltReceipts) {
    this.scope = scope;
    this.publisher = publisher;
    this.receipts = receipts;
    this.rootKey = establishRootKey(scope.opts);
  }

  async answer(load: Dict, peer: Peer, isSaltClient: boolean): Promise<Value> {
    const command = load.get('cmd');
    if (command === 'ping') return dict({ cmd: 'ping' });
    if (typeof command !== 'string' || !COMMANDS.includes(command)) return new Dict();
    if (!this.isAuthentic(load, peer)) return failure('AuthenticationError', 'Authentication error occurred.');
    if (command === 'runner' || command === 'wheel') return answerRunnerCommand(this.scope, command, load);
    const publication = publicationOf(this.scope.opts, load);
    try {
      if (command === 'brine_match') return dict({ ...this.publisher.audience(publication) });
      return await this.publish(publication, load.get('jid') || undefined, isSaltClient);
    } catch (error) {
      if (error instanceof TargetError) return noMinions(publication, error.message);
      this.scope.log.error(`Cannot publish a job: ${(error as Error).message}`);
      return failure('SaltClientError', `The master could not publish the job: ${(error as Error).message}`);
    }
  }

  private isAuthentic(load: Dict, peer: Peer): boolean {
    const { opts, log, counters } = this.scope;
    const nearEnough = peer.isLocal || truthy(opts.get('remote_root_key'));
    if (nearEnough && sameSecret(textAt(load, 'key') ?? '', this.rootKey)) return true;
    if (counters.add('publications_refused')) {
      const reason = nearEnough ? 'its root key is wrong' : 'it is not this host (remote_root_key)';
      log.warning(`Refused a job from ${peer.address}: ${reason}`);
    }
    return false;
  }

  private async publish(publication: Dict, chosenJid: Value | undefined, isSaltClient: boolean): Promise<Dict> {
    if (!truthy(publication.get('fun'))) return failure('SaltClientError', 'The job names no function');
    if (chosenJid !== undefined && !isJid(chosenJid)) return failure('SaltClientError', 'A jid must be 20 digits');
    const { jid, minions, missing, absent } = await this.publisher.publish(publication, chosenJid);
    if (jid === undefined) return noMinions(publication);
    if (isSaltClient) this.receipts.leave(jid, publication);
    return dict({ enc: 'clear', load: { jid, minions, missing, absent: isSaltClient ? undefined : await absent() } });
  }
}

/** What goes to minions for the load of a `publish` command. */
export function publicationOf(opts: Dict, load: Dict): Dict {
  const extra = dictAt(load, 'kwargs') ?? new Dict();
  const delimiter = textAt(extra, 'delimiter');
  const publication = dict({
    fun: load.get('fun') ?? null,
    arg: listAt(load, 'arg') ?? [],
    tgt: load.get('tgt') ?? null,
    jid: '',
    ret: load.get('ret') ?? '',
    master_id: textAt(opts, 'master_id') || undefined,
    delimiter: delimiter === ':' ? undefined : delimiter,
    tgt_type: textAt(load, 'tgt_type') ?? 'glob',
  });
  for (const name of PASSED_ON) if (truthy(extra.get(name))) publication.set(name, extra.get(name) as Value);
  return publication.set('user', textAt(load, 'user') ?? 'root');
}

function failure(name: string, message: string): Dict {
  return dict({ error: { name, message } });
}

function noMinions(publication: Dict, cause?: string): Dict {
  const error = `Master could not resolve minions for target ${str(publication.get('tgt') ?? null)}`;
  return dict({ enc: 'clear', load: { jid: null, minions: [], error, target_error: cause } });
}

/** A key that stayed private is kept, so that long-running clients survive a restart. */
function establishRootKey(opts: Dict): string {
  const path = rootKeyPath(opts);
  const stats = statIfExists(path);
  const isPrivate = stats && stats.uid === process.geteuid?.() && (stats.mode & 0o077) === 0;
  const kept = isPrivate ? readTextIfExists(path) : undefined;
  if (kept && kept.length >= 64) return kept;
  const key = generateSecret();
  writeFileAtomic(path, key, { mode: 0o600, uid: process.geteuid?.() });
  return key;
}
