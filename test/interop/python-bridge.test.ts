import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger, processStatus } from '@brine/host';
import { SUPPLIED_IMPORTS } from '@brine/python';
import { openLocalMinion, returnNow } from '@brine/runtime';
import { dict, toJavaScript, toValue } from '@brine/values';
import { afterAll, describe, expect, it } from 'vitest';
import { ROOT, saltBin } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

const root = mkdtempSync(join(tmpdir(), 'bridge-'));
const logged: string[] = [];
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, text: string) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  return join(root, path);
}

/** Gives a function that runs one job, and gives its result or its error's message. */
function minion(options = {}) {
  const base = { id: 'm1', root_dir: root, module_dirs: [root], file_roots: { base: [root] } };
  write('minion', JSON.stringify({ ...base, enable_fqdns_grains: false, ...options }));
  const log = new Logger(({ level, message }) => logged.push(`${level}: ${message}`), 'brine', 20);
  const local = openLocalMinion({ opts: loadMinionConfig({ configDir: root }).opts, log });
  return (name: string, args = [], kwargs = {}) => {
    const { value, error } = local.run(name, args.map(toValue), dict(kwargs));
    return error?.message ?? toJavaScript(value);
  };
}

write(
  '_modules/rough.py',
  `import concurrent.futures, ctypes, logging, os, re, subprocess, sys
seen = []
def pid():
    return os.getpid()
def crash():
    ctypes.string_at(0)
def vanish():
    subprocess.Popen(['sleep', '5'])
    os._exit(3)
def leave():
    sys.exit(4)
def hang():
    re.match('(a+)+b', 'a' * 60)
def nested_crash():
    return __salt__['slsutil.renderer'](string='{{ salt.rough.crash() }}')
def noisy():
    print('printed')
    os.system('echo from a child')
    logging.getLogger(__name__).warning('logged %d', 1)
    return sys.stdin.read()
def threads():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda number: __salt__['test.echo'](str(number)), range(40)))
def cycle():
    seen.append(seen)
    return seen
def litter():
    before = [len(seen), len(__context__), os.environ.get('LITTER'), os.getcwd(), __grains__.get('litter')]
    seen.append(1)
    __context__['litter'] = __grains__['litter'] = os.environ['LITTER'] = 'left'
    os.chdir('/')
    return before
def large():
    return len(__salt__['test.echo']('x' * 5000000))
def imports(*names):
    return [__import__(name).__name__ for name in names]
`,
);

describe('a fault in Python fails that call alone', () => {
  const call = minion({ python_call_timeout: 60 });
  it.each([
    ['crash', /ended without an answer.*Segmentation fault.*rough.py", line 6 in crash/s],
    ['vanish', /^Python ended without an answer$/],
    ['leave', /rough.py", line 11, in leave.*SystemExit: 4/s],
    ['nested_crash', /ended without an answer/],
    ['cycle', /nested too deeply, or contains itself/],
  ])('%s', (name, message) => {
    expect(call(`rough.${name}`)).toMatch(message);
    expect(call('rough.pid')).toBeGreaterThan(0);
  });

  it('a hang, even within C code', () => {
    const message = minion({ python_call_timeout: 1.5 })('rough.hang');
    expect(message).toMatch(/more than 1.5 s \(python_call_timeout\).*rough.py", line 13 in hang/s);
    expect(call('rough.pid')).toBeGreaterThan(0);
  });

  it('a crash in one state leaves the next to run', () => {
    write('_states/rough.py', "def crash(name):\n    __salt__['rough.crash']()\n".concat(STATE));
    write('both.sls', 'one: rough.crash\ntwo: rough.fine');
    expect(Object.values(call('state.apply', ['both'])).map(({ result }) => result)).toEqual([false, true]);
  });
});

const STATE = "def fine(name):\n    return dict(name=name, result=True, changes={}, comment='')\n";

it('logs what is printed', () => {
  expect(minion()('rough.noisy')).toBe('');
  const lines = ['info: Python printed: printed', 'warning: logged 1', 'info: Python wrote: from a child'];
  expect(logged.slice(-3)).toEqual(lines);
});

it('serves threads, and large values', () => {
  const call = minion();
  expect(call('rough.threads')).toEqual(Array.from({ length: 40 }, (_, number) => String(number)));
  expect(call('rough.large')).toBe(5_000_000);
});

it('shares one process among jobs that see nothing of each other, and retires it', async () => {
  const call = minion({ worker_idle_timeout: 0.2 });
  const pid = call('rough.pid');
  for (const _ of [1, 2]) expect(call('rough.litter')).toEqual([0, 0, null, process.cwd(), null]);
  expect(call('rough.pid')).toBe(pid);
  await waitFor('Python to end', () => processStatus(pid) === undefined);
  expect(call('rough.pid')).not.toBe(pid);
});

it('does not start Python for a built-in function', () => {
  logged.length = 0;
  expect(minion({ python_interpreter: '/no/such/python' })('cmd.run', ['echo hi'])).toBe('hi');
  expect(logged.filter((line) => line.startsWith('error'))).toEqual([]);
});

it('loads a module whose library an earlier state has installed', () => {
  write('_states/needy.py', `import late_library\n${STATE}`);
  write(
    'late.sls',
    `early: needy.fine\n${root}/_utils/late_library.py: {file.managed: [{makedirs: true}]}\nlate: needy.fine`,
  );
  const results = Object.values(minion()('state.apply', ['late']));
  expect(results.map(({ result }) => result)).toEqual([false, true, true]);
  expect(results[0].comment).toContain("No module named 'late_library'");
});

it('keeps a result for a returner that is down, and sets aside one that its code cannot take', async () => {
  write('_returners/picky.py', "def returner(ret):\n    raise eval(ret['return'])('no')");
  const { opts } = loadMinionConfig({ configDir: root });
  const data = { opts, grains: dict({ id: 'm1' }), pillar: dict() };
  const send = (kind) => returnNow(data, new Logger(() => {}), dict({ jid: '1', return: kind }), [{ name: 'picky' }]);
  expect(await send('KeyError')).toEqual([expect.stringMatching(/cannot take.*KeyError.*rejected\/picky.jsonl/s)]);
  expect(await send('OSError')).toEqual([expect.stringMatching(/does not have this result yet.*OSError/s)]);
});

it('supplies exactly the imports that it lists', () => {
  const files = readdirSync(join(ROOT, 'packages/python/py/salt'), { recursive: true, encoding: 'utf8' });
  const names = files
    .filter((file) => file.endsWith('.py'))
    .map((file) => `salt/${file}`.replace(/(\/__init__)?\.py$/, ''));
  expect(names.map((name) => name.replaceAll('/', '.')).sort()).toEqual([...SUPPLIED_IMPORTS].sort());
  expect(minion()('rough.imports', [...SUPPLIED_IMPORTS])).toEqual(names.map(() => 'salt'));
});

describe('the long tail', () => {
  const withSaltext = join(ROOT, '.venvs/saltext/bin/python');
  // What Salt 3008 writes with the same package.
  const site = ['<VirtualHost *:80>', 'ServerName example.org', '', '</VirtualHost>'];

  it('runs saltext-apache from PyPI, without Salt', () => {
    // It asks only whether Apache's program is there.
    for (const name of ['apache2ctl', 'apachectl']) chmodSync(write(`bin/${name}`, '#!/bin/sh\n'), 0o755);
    const name = join(root, 'site.conf');
    const config = [{ VirtualHost: { this: '*:80', ServerName: ['example.org'] } }];
    write('site.sls', JSON.stringify({ [name]: { 'apache.configfile': [{ config }] } }));
    const apply = (call) => Object.values(call('state.apply', ['site']))[0];
    expect(apply(minion({ python_interpreter: withSaltext })).comment).toContain('python_long_tail: True');
    const { PATH } = process.env;
    process.env.PATH = `${root}/bin:${PATH}`;
    try {
      const call = minion({ python_interpreter: withSaltext, python_long_tail: true });
      expect(apply(call)).toMatchObject({ result: true, comment: 'Successfully created configuration.' });
      expect(readFileSync(name, 'utf8').trim().split('\n')).toEqual(site);
      expect(apply(call)).toMatchObject({ result: true, changes: {} });
      expect(call('sys.doc', ['apache.config'])['apache.config']).toMatch(/From .*saltext\/apache\/modules\/apache.py/);
    } finally {
      process.env.PATH = PATH;
    }
  });

  it("runs Salt's own x509 state over Brine's file.managed, and leaves built-ins alone", () => {
    const call = minion({ python_interpreter: join(saltBin('3008'), 'python'), python_long_tail: true });
    const name = join(root, 'key.pem');
    write('key.sls', `${name}: {x509.private_key_managed: [{algo: ec}]}`);
    const apply = () => Object.values(call('state.apply', ['key']));
    expect(apply()).toMatchObject([{ result: true, changes: { created: name } }, { result: true }]);
    expect(readFileSync(name, 'utf8')).toContain('PRIVATE KEY');
    expect(apply().map(({ changes }) => changes)).toEqual([{}, {}]);
    write('_modules/borrower.py', "def run():\n    return __utils__['stringutils.human_to_bytes']('1K')");
    expect(call('borrower.run')).toBe(1024);
    expect(call('sys.doc', ['cmd.run'])['cmd.run']).not.toContain('From /');
  });
});
