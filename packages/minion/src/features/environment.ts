import { type Dict, str } from '@brine/values';
import type { MinionCore } from '../core.ts';

/** `update_minion` of `environ.setenv`: changes the variables that later jobs start with. None unsets one. */
export function serveEnvironment({ desk, workshop }: MinionCore): void {
  desk.add('environment', (changes) => {
    for (const [name, value] of changes as Dict) {
      if (value === null) delete process.env[str(name)];
      else process.env[str(name)] = str(value);
    }
    workshop.pool.renew();
    return null;
  });
}
