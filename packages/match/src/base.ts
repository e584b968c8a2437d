import { type Dict, PyError, type Value } from '@brine/values';

/** What a target is matched against. */
export interface MinionFacts {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
}

export type MinionTest = (minion: MinionFacts) => boolean;

/** A target expression that cannot be evaluated. */
export class TargetError extends PyError {
  /** The whole expression at fault, once known. */
  target: Value = null;

  constructor(message: string) {
    super('TargetError', message);
  }
}

/** A fault that Salt only logs, so that trees in use may hold it. See `TargetOptions.tolerate`. */
export class MalformedTarget extends TargetError {}
