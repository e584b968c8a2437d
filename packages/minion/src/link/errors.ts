import { UserError } from '@brine/host';

/** Salt's exit code for a minion that its master turns away. */
const EXIT_REJECTED = 77;
const EXIT_NOT_ACCEPTED = 2;

/** The master has not let this minion in yet, and may do so later. */
export class NotAdmittedError extends UserError {
  constructor(message: string) {
    super(message, EXIT_NOT_ACCEPTED);
  }
}

/** The master has rejected this minion's key, or knows another under its id. */
export class RejectedError extends UserError {
  constructor(message: string) {
    super(message, EXIT_REJECTED);
  }
}

/** Whatever answered at the master's address does not hold the key that this minion trusts. */
export class WrongMasterError extends UserError {}

/** An answer that proves nothing and changes nothing. Asking again may work. */
export class BadAnswerError extends UserError {}

/** Too much is waiting for a master already. */
export class BacklogError extends UserError {}
