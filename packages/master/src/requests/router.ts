import { errorMessage } from '@brine/host';
import { isCluster } from '@brine/store';
import type { Peer, RequestHandler } from '@brine/transport';
import { Dict, dictAt, MsgpackError, numberAt, pack, textAt, unpack, type Value } from '@brine/values';
import type { AcceptedKeys } from '../auth/accepted-keys.ts';
import type { SignIn } from '../auth/sign-in.ts';
import { SignInQueue } from '../auth/sign-in-queue.ts';
import type { Surroundings } from '../surroundings.ts';
import type { LocalCommands } from './local-commands.ts';
import type { MinionRequests } from './minion-requests.ts';
import { nonceOf, Refusal } from './refusal.ts';

export interface Desks {
  readonly signIn: SignIn;
  readonly acceptedKeys: AcceptedKeys;
  readonly local: LocalCommands;
  readonly minions: Pick<MinionRequests, 'answer' | 'refuseDowngrade'>;
  /** Acts on any key that `salt-key` has just removed. */
  catchUpWithKeys(): void;
}

/** A stranger's envelope is decoded before anything is known about it; a local job may list a whole fleet. */
const MAX_ENVELOPE_ITEMS = { remote: 10_000, local: 1_000_000 };
/** Before version 2, nothing that the master sent was signed. */
const OLDEST_VERSION = 2;
/** Node has four threads for RSA. Keys that are not accepted get one turn, and cannot hold up those that are. */
const SIGN_INS_AT_ONCE = { accepted: 4, strangers: 1 };
/**
 * In a cluster, sign-ins mostly wait for the database, and those under way share their trips to it. Each trip takes a
 * turn of a busy loop, so this number sets how fast a lost master's minions are let in.
 */
const SIGN_INS_AT_ONCE_IN_CLUSTER = { accepted: 256, strangers: 8 };

/** Reads each request on the request port, and hands it to whoever answers its kind. */
export function createRouter(scope: Surroundings, desks: Desks): RequestHandler {
  const minimumVersion = Math.max(OLDEST_VERSION, numberAt(scope.opts, 'minimum_auth_version') ?? 3);
  const atOnce = isCluster(scope.opts) ? SIGN_INS_AT_ONCE_IN_CLUSTER : SIGN_INS_AT_ONCE;
  const accepted = new SignInQueue('sign_ins', atOnce.accepted, scope.counters);
  const strangers = new SignInQueue('sign_ins_of_strangers', atOnce.strangers, scope.counters);

  function route(request: Buffer, peer: Peer, isAwaited?: () => boolean): Value | Promise<Value> {
    const envelope = unpack(request, { maxItems: MAX_ENVELOPE_ITEMS[peer.isLocal ? 'local' : 'remote'] });
    if (!(envelope instanceof Dict)) throw new Refusal('it is not a dictionary');
    const version = envelope.get('version');
    if (typeof version !== 'number' || version < minimumVersion) {
      throw new Refusal(`its protocol version is missing or below minimum_auth_version (${minimumVersion})`);
    }
    // Under version 2, the shared key is all that some requests prove.
    if (version < 3) desks.catchUpWithKeys();
    if (envelope.get('enc') === 'aes')
      return desks.minions.answer(envelope, Math.min(version, 3), request.length, isAwaited);
    const load = dictAt(envelope, 'load');
    if (envelope.get('enc') !== 'clear' || !load) throw new Refusal('it has no load');
    if (load.get('cmd') !== '_auth') return desks.local.answer(load, peer, envelope);
    const isAccepted = desks.acceptedKeys.has(load.get('id'), textAt(load, 'pub') ?? '');
    return signIn(isAccepted ? accepted : strangers, request, version);
  }

  /** It waits as it came, since decoded it may be far larger. */
  function signIn(queue: SignInQueue, request: Buffer, version: number): Promise<Value> {
    return queue.run(request.length, () => {
      const load = dictAt(unpack(request) as Dict, 'load') as Dict;
      desks.catchUpWithKeys();
      if (version < 3) desks.minions.refuseDowngrade(load.get('id'));
      return desks.signIn.answer(load, nonceOf(load));
    });
  }

  function refuse(error: unknown, peer: Peer): string {
    const { log, counters } = scope;
    if (!(error instanceof Refusal || error instanceof MsgpackError)) {
      if (counters.add('requests_failed')) log.error(`A request from ${peer.address} failed: ${errorMessage(error)}`);
      return 'Some exception handling minion payload';
    }
    const loud = !(error instanceof Refusal && error.isRoutine) && counters.add('requests_refused');
    log.log(loud ? 'warning' : 'debug', `Refused a request from ${peer.address}: ${error.message}`);
    return 'bad load';
  }

  return async (request, peer, isAwaited) => {
    try {
      return pack(await route(request, peer, isAwaited));
    } catch (error) {
      return pack(refuse(error, peer));
    }
  };
}
