import { isJid } from '@brine/host';
import { TargetError } from '@brine/match';
import type { Peer } from '@brine/transport';
import { Dict, dict, dictAt, listAt, str, textAt, truthy, type Value } from '@brine/values';
import { type Caller, Gate, type Stranger } from '../access/gate.ts';
import { permittedJob, statusQuery } from '../access/job-check.ts';
import { isBlacklisted } from '../access/policy.ts';
import type { MasterCore } from '../core.ts';
import type { Publisher } from '../jobs/publisher.ts';
import type { SaltReceipts } from '../jobs/salt-receipts.ts';
import { failure } from './refusal.ts';
import { answerRunnerCommand, refuseRunnerCommand } from './runner-commands.ts';

/** Passed from a client's `kwargs` into the publication. */
const PASSED_ON = [
  'master_id',
  'metadata',
  'ret_config',
  'ret_kwargs',
  'module_executors',
  'executor_opts',
  'start_event',
  'deliver_within',
  'brine_progress',
];

/** Answers Salt's clear commands, whose senders prove themselves with a key on this host, a password or a token. */
export class LocalCommands {
  private readonly scope: MasterCore;
  private readonly publisher: Publisher;
  private readonly receipts: SaltReceipts;
  private readonly gate: Gate;

  constructor(scope: MasterCore, publisher: Publisher, receipts: SaltReceipts) {
    this.scope = scope;
    this.publisher = publisher;
    this.receipts = receipts;
    this.gate = new Gate(scope);
  }

  async answer(load: Dict, sender: Peer, envelope: Dict): Promise<Value> {
    const { gate } = this;
    const [command, peer] = [load.get('cmd'), { ...sender, address: gate.addressOf(envelope, sender) }];
    switch (command) {
      case 'ping':
        return dict({ cmd: 'ping' });
      case 'mk_token':
        return gate.logIn(load, peer.address);
      case 'get_token':
        return gate.describeToken(load.get('token'));
      case 'rm_token':
        return gate.logOut(textAt(load, 'token') ?? '', peer.address);
      case 'runner':
      case 'wheel': {
        const who = await gate.identify(load, load, peer);
        if ('isStranger' in who) return withRetry(refuseRunnerCommand(who), who);
        return answerRunnerCommand(this.scope, gate, who, command, load);
      }
      case 'publish':
      case 'brine_match': {
        const who = await gate.identify(load, dictAt(load, 'kwargs') ?? new Dict(), peer);
        if ('isStranger' in who)
          return withRetry(failure('AuthenticationError', 'Authentication error occurred.'), who);
        return this.answerJob(who, load, envelope.get('client') !== 'brine');
      }
      default:
        return new Dict();
    }
  }

  private async answerJob(caller: Caller, load: Dict, isSaltClient: boolean): Promise<Dict> {
    const asked = publicationOf(this.scope.opts, load).set('user', caller.name);
    if (caller.eauth) asked.set('eauth', caller.eauth);
    const isPreview = load.get('cmd') === 'brine_match';
    if (isPreview && !truthy(asked.get('fun'))) asked.set('fun', 'test.ping');
    const jid = load.get('jid') || undefined;
    if (!truthy(asked.get('fun'))) return failure('SaltClientError', 'The job names no function');
    if (jid !== undefined && !isJid(jid)) return failure('SaltClientError', 'A jid must be 20 digits');
    const audit = (outcome: 'allowed' | 'denied', given?: string): void => {
      const job = { fun: asked.get('fun'), tgt: asked.get('tgt'), tgt_type: asked.get('tgt_type'), jid: given };
      this.gate.audit(caller, isPreview ? 'preview' : 'publish', outcome, job);
    };
    try {
      // Batches share a jid, but nobody may add returns to the job of another.
      const joined = caller.acl && jid ? await this.scope.store.job(jid) : undefined;
      const isForeign = joined && ['user', 'eauth'].some((key) => joined.load.get(key) !== asked.get(key));
      const publication = isForeign ? undefined : this.permitted(caller, asked);
      if (!publication) {
        audit('denied');
        return failure('AuthorizationError', 'Authorization error occurred.');
      }
      const reply = isPreview
        ? dict({ ...this.publisher.audience(publication) })
        : await this.publish(publication, jid, isSaltClient);
      audit('allowed', textAt(dictAt(reply, 'load') ?? reply, 'jid'));
      return reply;
    } catch (error) {
      if (error instanceof TargetError) return noMinions(asked, error.message);
      this.scope.log.error(`Cannot publish a job: ${(error as Error).message}`);
      return failure('SaltClientError', `The master could not publish the job: ${(error as Error).message}`);
    }
  }

  private permitted({ acl }: Caller, publication: Dict): Dict | undefined {
    if (isBlacklisted(this.scope.opts, publication)) return undefined;
    if (!acl) return publication;
    if (acl.entries.length === 0) return undefined;
    return statusQuery(publication) ?? permittedJob(this.scope, acl, publication);
  }

  private async publish(publication: Dict, chosenJid: string | undefined, isSaltClient: boolean): Promise<Dict> {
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

function withRetry(reply: Dict, { retryAfter }: Stranger): Dict {
  return retryAfter ? reply.set('retry_after', retryAfter) : reply;
}

function noMinions(publication: Dict, cause?: string): Dict {
  const error = `Master could not resolve minions for target ${str(publication.get('tgt') ?? null)}`;
  return dict({ enc: 'clear', load: { jid: null, minions: [], error, target_error: cause } });
}
