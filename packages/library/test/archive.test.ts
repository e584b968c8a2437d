import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict } from '@brine/values';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';

// Where Salt writes outside the folder or leaves half an archive, so there is nothing to record.

function prepare(script) {
  const minion = scratchMinion();
  const sh = (text) => execFileSync('sh', ['-ec', text], { cwd: minion.folder, encoding: 'utf8', stdio: 'pipe' });
  sh(
    `mkdir -p out/app outside src/app; echo old > out/app/f; echo secret > outside/f; echo new > src/app/f; ${script}`,
  );
  const extract = (source, more = {}) => {
    const args = { name: join(minion.folder, 'out'), source, overwrite: true, enforce_toplevel: false, ...more };
    return minion.run('state.single', ['archive.extracted'], dict(args)).value.values()[0];
  };
  return { folder: minion.folder, extract, disk: () => sh('find out outside | sort; cat out/app/f outside/f') };
}

test.each([
  ['dots', "tar -C src -Pcf a.tar --transform 's,^app,../outside,' app/f", 'outside extraction directory'],
  ['an absolute name', 'tar -C src -Pcf a.tar --transform "s,^app,$PWD/outside," app/f', 'outside extraction'],
  ['a symlink', "ln -s ../outside src/l; tar -C src -cf a.tar --transform 's,^app,l,' l app/f", "the symlink 'l'"],
  ['a hard link', "ln src/app/f src/h; tar -C src -Pcf a.tar --transform 's,^app,../outside,RS' app/f h", 'hard link'],
  [
    'a symlink that is there',
    'ln -s ../outside out/l; cp -r src/app src/l; tar -C src -cf a.tar app/f l/f',
    'a symlink leads',
  ],
  ['a cut archive', 'seq 99999 > src/app/g; tar -C src -cz app | head -c 9000 > a.tar', 'Unexpected EOF'],
  ['an empty file', ': > a.tar', 'does not look like a tar archive'],
  ['a file in the way', 'mkdir src/z; touch src/z/f out/z; tar -C src -cf a.tar app/f z/f', 'is not a directory'],
  ['dots in a zip', 'cd src; zip -q ../a.zip app/f ../outside/f', 'outside extraction directory'],
  ['a symlink in a zip', 'cd src; ln -s ../outside l; zip -qy ../a.zip app/f l', 'symlink target would be outside'],
  ['a damaged zip', 'cd src; zip -q0 - app/f | sed s/new/bad/ > ../a.zip', "Bad CRC-32 for file 'app/f'"],
  ['a cut zip', 'cd src; zip -q - app/f | head -c 60 > ../a.zip', 'is not a ZIP file'],
])('%s fails the state and changes nothing', (_, script, cause) => {
  const { folder, extract, disk } = prepare(script);
  const before = disk();
  const result = extract(join(folder, script.includes('a.zip') ? 'a.zip' : 'a.tar'), {
    clean: !script.includes(' out/'),
  });
  expect(result.get('comment')).toContain(cause);
  expect([result.get('result'), result.get('changes').size, disk()]).toEqual([false, 0, before]);
});

test('an archive from the file server must match source_hash', () => {
  const { extract, disk } = prepare('mkdir states; tar -C src -cf states/a.tar app');
  const before = disk();
  expect(extract('salt://a.tar', { source_hash: 'a'.repeat(64) }).get('comment')).toContain('does not match');
  expect(disk()).toBe(before);
});

test('zstd, awkward names and --exclude are idempotent', () => {
  const script = `printf x > 'src/app/é "q"\n-x'; touch src/app/skip; tar -C src --zstd -cf a.tar.zst app`;
  const { folder, extract } = prepare(script);
  const run = () => extract(join(folder, 'a.tar.zst'), { overwrite: false, options: '--exclude=skip' }).get('comment');
  expect(run()).toContain('extracted to');
  expect(run()).toBe('All files in archive are already present');
  expect(readFileSync(join(folder, 'out/app/é "q"\n-x'), 'utf8')).toBe('x');
});
