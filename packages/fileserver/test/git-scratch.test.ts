import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { madeOnce, pruneUnused } from '../src/git/scratch.ts';

test('what git gave is kept while it is used, and a failure leaves nothing', () => {
  const area = mkdtempSync(join(tmpdir(), 'brine-git-'));
  onTestFinished(() => rmSync(area, { recursive: true }));
  const make = (name: string) => madeOnce(join(area, name), (draft) => writeFileSync(join(draft, 'file'), name));
  const longAgo = new Date(Date.now() - 25 * 3600_000);
  for (const name of ['used', 'unused']) utimesSync(make(name), longAgo, longAgo);
  make('used');
  expect(() => madeOnce(join(area, 'broken'), (draft) => writeFileSync(join(draft, 'no/folder'), ''))).toThrow(
    'ENOENT',
  );
  pruneUnused(area);
  expect(readdirSync(area)).toEqual(['used']);
});
