import { isValidMinionId } from '@brine/store';
import { readSubscriberIdentity } from '@brine/transport';
import type { Keyring } from './keyring.ts';

/** The minion that a `tcp` subscriber proves to be. Every minion has the shared key, so it is the token that counts. */
export function identifySubscriber(keyring: Keyring, message: Buffer): string | undefined {
  const claim = readSubscriberIdentity(keyring.shared, message);
  return claim && isValidMinionId(claim.id) && keyring.accepted.get(claim.id)?.issued(claim.token)
    ? claim.id
    : undefined;
}
