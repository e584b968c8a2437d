import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { formatFile, formatLine, parseLine, pieceFor, readSourcesFile, without } from '../src/pkg/apt/sources.ts';

const folder = mkdtempSync(join(tmpdir(), 'apt-sources-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(name, content) {
  writeFileSync(join(folder, name), content);
  return readSourcesFile(join(folder, name));
}

const PARAGRAPH = `# The archive
Types: deb deb-src
URIs: http://archive.example/debian/
Suites: stable stable-updates
Components: main
Signed-By:
 -----BEGIN PGP PUBLIC KEY BLOCK-----
 .
 AAAA
 -----END PGP PUBLIC KEY BLOCK-----
Architectures: amd64 arm64
`;

test.each([
  'deb [arch=amd64,i386 signed-by=/k.gpg] https://archive.example/ stable main extra # why',
  '# deb-src file:/srv/flat ./',
  'deb cdrom:[Debian 12 DVD]/ bookworm main',
])('%s is read and written unchanged', (line) => {
  expect(formatLine(parseLine(line))).toBe(line);
});

test('prose is not taken for a source that is commented out', () => {
  expect(parseLine('# deb packages are listed below')).toBeUndefined();
});

test.each([
  ['a.list', '## notes\n\ndeb   file:/a  b c\t\nnonsense'],
  ['a.sources', `\n${PARAGRAPH}\n\n# only a comment\n\n${PARAGRAPH}`],
])('%s keeps every byte that was not edited', (name, content) => {
  expect(formatFile(read(name, content))).toBe(content);
});

test('a paragraph keeps its comment and its embedded key when it is written anew', () => {
  const { path, pieces } = read('b.sources', PARAGRAPH);
  expect(pieceFor(path, pieces[0].source).text).toBe(PARAGRAPH);
});

test('taking one source out of a paragraph leaves every other combination', () => {
  const whole = read('c.sources', PARAGRAPH).pieces[0].source;
  const rest = without(whole, parseLine('deb http://archive.example/debian stable main'));
  expect(rest.map(({ types, suites }) => [types, suites])).toEqual([
    [['deb-src'], ['stable', 'stable-updates']],
    [['deb'], ['stable-updates']],
  ]);
});
