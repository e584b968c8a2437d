import { readFileSync, writeFileSync } from 'node:fs';
import { Dict, dict, textOrBytes, type Value } from '@brine/values';
import { expect, test } from 'vitest';
import { FileServer, remoteFileClient } from '../src/index.ts';
import { scratch } from './scratch.ts';

type Tamper = (answer: Value, command: string) => Value;

function connect(script: string, tamper: Tamper = (answer) => answer) {
  const folder = scratch(`mkdir srv; cd srv\n${script}`);
  const server = new FileServer(dict({ file_roots: { __env__: [`${folder.top}/srv`] }, file_buffer_size: 5 }));
  const commands: string[] = [];
  const request = (command: string, load = new Dict()) => {
    commands.push(command);
    const answer = server.handle(command, load);
    const data = answer instanceof Dict && answer.get('data');
    if (data instanceof Uint8Array) (answer as Dict).set('data', textOrBytes(data));
    return tamper(answer, command);
  };
  const client = remoteFileClient({ request }, dict({ cachedir: `${folder.top}/cache` }));
  const read = (path: string) => readFileSync(client.fetch(path, 'base') as string, 'utf8');
  return { ...folder, client, commands, read };
}

const onChunks =
  (change: (chunk: Dict) => Value): Tamper =>
  (answer, command) =>
    command === '_serve_file' ? change(answer as Dict) : answer;

test('chunks arrive as text or as bytes, and make up the same file', () => {
  const { top, client } = connect('');
  const content = Buffer.concat([Buffer.from('\ufeffplain\r\n☃☃☃☃'), Buffer.from([0, 255, 254])]);
  writeFileSync(`${top}/srv/mixed`, content);
  expect(readFileSync(client.fetch('mixed', 'base') as string)).toEqual(content);
});

test('the cache is private, and is used until either side changes', () => {
  const { top, sh, client, commands, read } = connect('mkdir a; echo one > a/file; chmod 4750 a/file');
  expect(client.fetch('a/file', 'base')).toBe(`${top}/cache/files/base/a/file`);
  expect(sh('cd cache/files; stat -c %a base base/a base/a/file')).toBe('700\n700\n600\n');
  commands.length = 0;
  expect([read('a/file'), commands]).toEqual(['one\n', ['_file_hash_and_stat']]);
  expect(client.describe('a/file', 'base')?.mode).toBe(0o4750);
  sh('echo two > srv/a/file');
  expect(read('a/file')).toBe('two\n');
  sh('echo bad > cache/files/base/a/file');
  expect(read('a/file')).toBe('two\n');
  sh('rm srv/a/file');
  expect(client.fetch('a/file', 'base')).toBeUndefined();
});

test('empty files and odd names', () => {
  const { read } = connect(`touch empty; echo q > 'a?saltenv=b'; echo p > '|pipe'`);
  expect(['empty', 'a?saltenv=b', '|pipe'].map(read)).toEqual(['', 'q\n', 'p\n']);
});

test('a file that changes during its download is fetched again', () => {
  const edits = ['echo bbbbbbbbbbbb > srv/file'];
  const { read, sh } = connect(
    'echo aaaaaaaaaaaa > file',
    onChunks((chunk) => {
      for (const edit of edits.splice(0)) sh(edit);
      return chunk;
    }),
  );
  expect(read('file')).toBe('bbbbbbbbbbbb\n');
});

test.each<[string, (chunk: Dict) => Value, string]>([
  ['damaged', (chunk) => (chunk.get('data') ? chunk.set('data', 'xxxxx') : chunk), 'did not match its hash'],
  ['refused', () => 'bad load', 'could not answer _serve_file'],
])('a %s download leaves the old copy, and nothing else', (_, change, message) => {
  const { client, sh } = connect(
    'echo new content > file; mkdir -p ../cache/files/base; echo old > ../cache/files/base/file',
    onChunks(change),
  );
  expect(() => client.fetch('file', 'base')).toThrow(message);
  expect(sh('cd cache/files/base; ls -A; cat file')).toBe('file\nold\n');
});

test('a failed request is not taken for a missing file', () => {
  const { client } = connect('touch file', () => '');
  expect(() => client.fetch('file', 'base')).toThrow('could not answer');
  expect(() => client.listFiles('base')).toThrow('could not answer');
});

test('nothing that the master names is written outside the cache', () => {
  const hostile: Tamper = (answer, command) => {
    if (command === '_file_list') return ['file', '../../../escaped', '/escaped', 7];
    if (command === '_symlink_list') return dict({ link: 'file', '../escaped': 'file' });
    return command === '_serve_file' ? (answer as Dict).set('dest', '../../../escaped') : answer;
  };
  const { client, read, sh } = connect('echo data > file', hostile);
  expect([read('file'), client.listFiles('base')]).toEqual(['data\n', ['file']]);
  expect([...client.listSymlinks('base').keys()]).toEqual(['link']);
  expect(client.fetch('../srv/file', 'base')).toBeUndefined();
  expect(() => client.fetch('file', '../..')).toThrow('outside the cache');
  expect(sh('find . -type f | sort')).toBe('./cache/files/base/file\n./srv/file\n');
});

test('a link planted in the cache is replaced, not followed', () => {
  const { read, sh } = connect(`mkdir a; echo data > a/file; echo data > file; cd ..
    mkdir -p outside cache/files/base; echo mine > outside/file
    ln -s $PWD/outside cache/files/base/a; ln -s $PWD/outside/file cache/files/base/file`);
  expect([read('a/file'), read('file'), sh('cat outside/file')]).toEqual(['data\n', 'data\n', 'mine\n']);
});
