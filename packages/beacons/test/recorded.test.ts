import type { Dict, Value } from '@brine/values';
import { expect, it } from 'vitest';
import { CASES, RECORDED, replayPolls } from '../../../test/support/beacon-cases.ts';
import { type Beacon, BUILT_IN, builtInFault, readEntry } from '../src/index.ts';

it.each([...BUILT_IN.keys()])('validates configs of %s as Salt does', (module) => {
  const configs = (CASES.get('configs') as Dict).get(module) as Value[];
  const faults = configs.map(
    (config) => builtInFault(BUILT_IN.get(module) as Beacon, readEntry(module, config)) ?? null,
  );
  expect(faults).toEqual((RECORDED.get('configs') as Dict).get(module));
});

// cert_info needs openssl, so the interop suite replays it.
const names = (CASES.get('polls') as Dict).keys().filter((name) => name !== 'cert_info') as string[];
it.each(names)("gives Salt's events: %s", replayPolls);
