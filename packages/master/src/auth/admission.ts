import { cleanKey } from '@brine/crypto';
import type { KeyState, KeyStore } from '@brine/store';
import { type Dict, MatchTimeout, numberAt, truthy } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';
import { isAutoRejected, isAutoSigned } from './autosign.ts';

/** As in the `act` of a `salt/auth` event. */
export type Verdict = 'accept' | 'pend' | 'reject' | 'denied' | 'full';

export interface Applicant {
  readonly id: string;
  /** A well-formed public key. */
  readonly pem: string;
  readonly autosignGrains: Dict | undefined;
}

/** Decides what becomes of a key that is offered at sign-in, and files it accordingly. */
export function admit(scope: Surroundings, keys: KeyStore, applicant: Applicant): Verdict {
  const { id, pem } = applicant;
  if (truthy(scope.opts.get('open_mode'))) return acceptAnyway(keys, applicant);
  if (keys.read('rejected', id) !== undefined) return 'reject';
  const accepted = keys.read('accepted', id);
  const stored = accepted ?? keys.read('pending', id);
  if (stored !== undefined && cleanKey(stored) !== pem) return deny(scope, keys, applicant);
  if (accepted !== undefined) return 'accept';

  const state = automaticState(scope, applicant);
  if (stored === undefined) {
    if (state !== 'accepted' && isFull(scope, keys, state)) return 'full';
    keys.write(state, id, pem);
    if (state === 'pending') scope.log.info(`${id} is waiting for: salt-key -a ${id}`);
  } else if (state !== 'pending') keys.move(id, 'pending', state);
  return VERDICTS[state];
}

const VERDICTS = { accepted: 'accept', pending: 'pend', rejected: 'reject' } as const;

/** A stranger picks the id that the operator's patterns meet, and must not be able to run one away again and again. */
const PAUSE_AFTER_TIMEOUT_SECONDS = 60;
let pausedUntil = 0;

function automaticState(scope: Surroundings, { id, autosignGrains }: Applicant): keyof typeof VERDICTS {
  if (performance.now() < pausedUntil) return 'pending';
  try {
    if (isAutoRejected(scope, id)) return 'rejected';
    return isAutoSigned(scope, id, autosignGrains) ? 'accepted' : 'pending';
  } catch (error) {
    if (!(error instanceof MatchTimeout)) throw error;
    pausedUntil = performance.now() + PAUSE_AFTER_TIMEOUT_SECONDS * 1000;
    scope.log.error(`${error.message}, for ${id}. New keys stay pending for ${PAUSE_AFTER_TIMEOUT_SECONDS} seconds`);
    return 'pending';
  }
}

function acceptAnyway(keys: KeyStore, { id, pem }: Applicant): Verdict {
  if (cleanKey(keys.read('accepted', id) ?? '') !== pem) keys.write('accepted', id, pem);
  keys.remove('pending', id);
  keys.remove('rejected', id);
  return 'accept';
}

function deny({ log, counters }: Surroundings, keys: KeyStore, { id, pem }: Applicant): Verdict {
  const isNew = keys.read('denied', id) === undefined;
  if (isNew) keys.write('denied', id, pem);
  if (counters.add('keys_denied') || isNew) {
    log.error(`Denied ${id}: its key is not the one on file. If the host was rebuilt, run: salt-key -d ${id}`);
  }
  return 'denied';
}

/** Anyone who can reach the port can offer keys, and must not be able to fill the disk. */
function isFull({ opts, log, counters }: Surroundings, keys: KeyStore, state: KeyState): boolean {
  const limit = numberAt(opts, 'max_pending_keys') ?? 10_000;
  if (keys.count(state) < limit) return false;
  if (counters.add('keys_refused')) log.error(`Refusing new keys: ${limit} are ${state} already (max_pending_keys)`);
  return true;
}
