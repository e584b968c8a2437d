import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ROOT } from '../paths.ts';
import type { EncodedFields } from './encoding.ts';
import { asComparableText, expectedRecords } from './expected.ts';
import { type Case, findGroups, type Group, loadGroup } from './group.ts';
import { readRecording } from './recording.ts';

type Run = (group: Group, testCase: Case) => Promise<EncodedFields[]>;

/** Declares one test for each case at or below a folder. */
export function replayCases(folder: string, run: Run): void {
  for (const path of findGroups(join(ROOT, folder))) {
    describe(path, () => {
      try {
        declareGroup(loadGroup(path), run);
      } catch (error) {
        // One bad file must not hide the results of the others.
        it('can be read', () => Promise.reject(error));
      }
    });
  }
}

function declareGroup(group: Group, run: Run): void {
  const recording = readRecording(group);
  for (const testCase of group.cases) {
    it(testCase.name, async () => {
      const expected = expectedRecords(group, testCase, recording.get(testCase.name));
      const [ours, salts] = asComparableText(await run(group, testCase), expected);
      expect(ours).toBe(salts);
    });
  }
}
