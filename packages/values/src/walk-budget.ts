import { PyError } from './model.ts';

const MAX_CONTAINERS = 3_000_000;

/** Counts the containers that one walk visits. Sixty lists that each hold the next one twice would otherwise never end. */
export class WalkBudget {
  private left = MAX_CONTAINERS;

  spend(): void {
    if (--this.left < 0)
      throw new PyError('OverflowError', `the value holds more than ${MAX_CONTAINERS} lists and dicts`);
  }
}
