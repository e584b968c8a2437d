import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Dict, dict, type Fields, Float, toBytes, type Value } from '@brine/values';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { FILE_COMMANDS, FileServer } from '../src/index.ts';
import { scratch } from './scratch.ts';

const TREE = `
  mkdir -p srv/base/sub srv/base-private srv/dev shared
  echo public > srv/base/file; echo dev > srv/dev/file; echo secret > srv/base-private/file; echo secret > file
  echo shared > shared/file`;

function serve(script = '', options: (top: string) => Fields = () => ({})) {
  const folder = scratch(`${TREE}\n${script}`);
  const file_roots = { base: [`${folder.top}/srv/base`], dev: [`${folder.top}/srv/dev`] };
  const server = new FileServer(dict({ file_roots, ...options(folder.top) }), folder.log);
  const ask = (command: string, load: Fields = {}) =>
    server.handle(command, dict({ saltenv: 'base', loc: 0, ...load }));
  const read = (path: string, saltenv = 'base') => String((ask('_serve_file', { path, saltenv }) as Dict).get('data'));
  return { ...folder, ask, read };
}

/** In the form that scripts/record/file_server.py writes. */
function portable(value: Value): unknown {
  if (value instanceof Uint8Array) return toBytes(value).toString('latin1');
  if (Array.isArray(value))
    return typeof value[0] === 'number' ? [value.length, value[0], value[6]] : value.map(portable);
  if (!(value instanceof Dict)) return value;
  if (value.has('gzip')) value.set('data', gunzipSync(value.get('data') as Uint8Array));
  return Object.fromEntries([...value].map(([key, item]) => [key, portable(item)]));
}

test('answers as Salt does', () => {
  const text = readFileSync('fixtures/fileserver/wire.json', 'utf8');
  const { top } = scratch(JSON.parse(text).setup);
  const { opts, exchanges } = JSON.parse(text.replaceAll('$TOP', top));
  const server = new FileServer(dict(opts));
  const salts = FILE_COMMANDS.filter((command) => !command.startsWith('brine_'));
  expect(new Set(exchanges.map(([command]: string[]) => command))).toEqual(new Set(salts));
  for (const [command, load, answer] of exchanges) {
    expect.soft(portable(server.handle(command, dict(load))), `${command} ${JSON.stringify(load)}`).toEqual(answer);
  }
});

describe('untrusted requests', () => {
  test('no path leads out of the root', () => {
    const { top, ask, read } = serve();
    expect(read('file')).toBe('public\n');
    const paths = ['../base-private/file', 'sub/../../../file', '|../../file', `${top}/file`, `|${top}/file`, '..'];
    for (const path of [...paths, 'file\0', 'x'.repeat(300), 'x/'.repeat(5000)]) {
      expect(read(path), path).toBe('');
      expect(ask('_file_hash_and_stat', { path })).toEqual(['', null]);
      expect(ask('_file_find', { path })).toEqual(dict({ path: '', rel: '' }));
    }
    expect(ask('_file_list', { prefix: '../base-private' })).toEqual([]);
  });

  test('no environment leads out of a dynamic root', () => {
    const { ask, read, sh } = serve('', (top) => ({ file_roots: { __env__: [`${top}/srv/__env__`] } }));
    const before = sh('find .');
    expect(read('file', 'dev')).toBe('dev\n');
    for (const saltenv of ['..', '../shared', 'dev/../..', '.', '', '*', 'de?', 'dev\0', '$`']) {
      expect(read('file', saltenv), saltenv).toBe('');
      expect(read(`file?saltenv=${saltenv}`, 'absent'), saltenv).toBe('');
      expect(ask('_file_list', { saltenv }), saltenv).toEqual([]);
    }
    expect(sh('find .')).toBe(before);
  });

  test('a field of the wrong type finds nothing', () => {
    const { ask } = serve();
    const nothing = dict({ data: '', dest: '' });
    expect(ask('_serve_file', { path: 'file' })).not.toEqual(nothing);
    for (const wrong of [null, true, -1, 2n ** 70n, new Float(0.5), ['file'], dict({ a: 1 }), Buffer.from([255])]) {
      for (const field of ['path', 'saltenv', 'loc']) {
        expect(ask('_serve_file', { path: 'file', [field]: wrong })).toEqual(nothing);
      }
      expect(ask('_file_list', { saltenv: wrong })).toEqual([]);
      expect(ask('_serve_file', { path: 'file', gzip: wrong })).toEqual(ask('_serve_file', { path: 'file' }));
    }
  });

  test('only its own commands are answered', () => {
    const { ask } = serve();
    expect(ask('_file_envs')).toEqual(['base', 'dev']);
    for (const command of ['constructor', '__proto__', 'find', '_file_recv']) {
      expect(() => ask(command)).toThrow('is not a file server command');
    }
  });

  test('a pipe is never opened', () => {
    const { ask, read } = serve('mkfifo srv/base/pipe');
    expect([read('pipe'), ask('_file_hash', { path: 'pipe' })]).toEqual(['', '']);
  });
});

describe('symlinks', () => {
  const LINKS = `cd srv/base; ln -s file near; ln -s ../dev/file other; ln -s ../base-private/file sibling
    ln -s ../../shared out`;

  test('may lead within the roots only, and a refusal is logged', () => {
    const { ask, read, messages } = serve(LINKS);
    expect(['near', 'other', 'sibling', 'out/file'].map((path) => read(path))).toEqual(['public\n', 'dev\n', '', '']);
    expect(messages).toEqual([expect.stringMatching(/sibling.*fileserver_symlink_targets/), expect.any(String)]);
    expect(ask('_file_list')).toEqual(['file', 'near', 'other']);
    expect(ask('_dir_list')).toEqual(['sub']);
  });

  test('may also lead to the folders of fileserver_symlink_targets', () => {
    const { ask, read } = serve(LINKS, (top) => ({ fileserver_symlink_targets: [`${top}/shared`] }));
    expect([read('out/file'), read('sibling')]).toEqual(['shared\n', '']);
    expect(ask('_file_list')).toEqual(['file', 'near', 'other', 'out/file']);
  });

  test('the root itself may be one', () => {
    const { ask, read } = serve('ln -s srv/dev current', (top) => ({ file_roots: { base: [`${top}/current`] } }));
    expect([read('file'), ask('_file_list')]).toEqual(['dev\n', ['file']]);
  });

  test('a loop ends', () => {
    const { ask, read } = serve('cd srv/base; ln -s .. sub/up; ln -s self self');
    expect([ask('_dir_list'), read('self'), read('sub/up/file')]).toEqual([['sub', 'sub/up'], '', 'public\n']);
  });
});

describe('caching', () => {
  afterEach(() => vi.useRealTimers());

  test.each([
    ['just written', 0],
    ['long settled', 60_000],
  ])('an edit to a tree that was %s shows at once', (_, age) => {
    const { ask, sh } = serve();
    vi.setSystemTime(Date.now() + age);
    const hash = () => (ask('_file_hash', { path: 'file' }) as Dict).get('hsum');
    expect([hash(), ask('_file_list')]).toEqual([sh('sha256sum srv/base/file').slice(0, 64), ['file']]);
    // The same size, inode and modification time.
    sh('cd srv/base; cp -p file ../old; echo PUBLIC > file; touch -r ../old file; touch sub/new');
    expect([hash(), ask('_file_list')]).toEqual([sh('sha256sum srv/base/file').slice(0, 64), ['file', 'sub/new']]);
  });
});

test('a bad hash_type is refused at the start', () => {
  expect(() => new FileServer(dict({ hash_type: 'crc' }))).toThrow('Invalid hash type: crc');
});
