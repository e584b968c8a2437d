import { PyError } from '@brine/values';

/** A function could not do its work. Salt's `CommandExecutionError`. */
export class CommandError extends PyError {
  constructor(message: string) {
    super('CommandExecutionError', message);
  }
}

/** A function was called wrongly. Salt's `SaltInvocationError`. */
export class InvocationError extends PyError {
  constructor(message: string) {
    super('SaltInvocationError', message);
  }
}

/** No function has this name, or its module cannot work on this host. */
export class UnavailableError extends PyError {
  constructor(message: string) {
    super('KeyError', message);
  }
}

/** Ends a state at once, from `plan` or `apply`, with result False and exactly this comment. */
export class StateFailure extends Error {}
