import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

it('installs only npm packages that are locked to a hash', () => {
  const fetched = Object.entries(JSON.parse(read('package-lock.json')).packages).filter(
    ([path, { link }]) => path.includes('node_modules/') && !link,
  );
  expect(fetched.length).toBeGreaterThan(100);
  expect(fetched.filter(([, { integrity }]) => !integrity?.startsWith('sha512-'))).toEqual([]);
  expect(read('.ci/run').match(/npm (?:ci|install|i)\b/g)).toEqual(['npm ci']);
});

it('installs only Python packages of an exact version', () => {
  const lines = readdirSync(join(ROOT, 'scripts/requirements')).flatMap(
    (name) => read(`scripts/requirements/${name}`).match(/^[^#\n].*/gm) ?? [],
  );
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter((line) => !/^[\w.-]+==[\w.]+$/.test(line))).toEqual([]);
});
