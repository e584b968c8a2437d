import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';

const NO_PYTHON = { python_interpreter: '/no/such/python' };
const run = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd: ROOT }).catch((error) => error)).stdout;

let fleet: Fleet;
const call = async (...args: string[]) => (await fleet.salt(['web1', ...args])).web1;
const plugin = (body: string) => `const { defineFunction, param } = require('brine-salt/plugin');\n${body}`;
const echo = (prefix: string) =>
  plugin(`exports.echo = defineFunction({ name: 'test.echo', doc: '', params: { text: param.text() },
    run: (_, { text }) => require('../utils/prefix.js').prefix + '${prefix}' + text });`);

const ENGINE = `exports.start = defineFunction({ name: 'brief.start', doc: '', params: { word: param.text() },
  run(context, { word }) {
    const marker = context.opts.get('cachedir') + '/has-run';
    if (!require('node:fs').existsSync(marker)) throw (require('node:fs').writeFileSync(marker, ''), new Error('a bad start'));
    context.call('event.send', ['brief/' + word]);
    context.call('test.sleep', [600]);
  } });`;

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true, ...NO_PYTHON });
  cpSync(join(ROOT, 'examples/plugins'), join(fleet.root, 'states'), { recursive: true });
  fleet.write('states/_engines/brief.js', plugin(ENGINE));
  fleet.write('states/top.sls', "base: {'*': [app]}");
  fleet.write('states/app.sls', `${fleet.root}:\n  release.deployed:\n    - version: {{ grains.tier }}-2`);
  await fleet.startMaster();
  await fleet.join('web1', 'brine', { ...NO_PYTHON, engines: [{ brief: { word: 'hello' } }] });
});
afterAll(() => fleet.close());

it('syncs the example plugins before a highstate, and runs them without Python', async () => {
  const only = async (...args: string[]) => Object.values(await call('state.apply', ...args));
  expect(await only('test=True')).toMatchObject([{ result: null, changes: { old: null, new: 'web-2' } }]);
  expect(existsSync(join(fleet.root, 'VERSION'))).toBe(false);
  expect(await only()).toMatchObject([{ result: true, comment: 'Deployed web-2' }]);
  expect(readFileSync(join(fleet.root, 'VERSION'), 'utf8')).toBe('web-2\n');
  expect(await call('release.current', '/none', 'required=True')).toBe('ERROR: Nothing is deployed in /none');
  expect((await fleet.salt(['web1', 'sys.doc', 'release']))['release.current']).toMatch(
    /required=False.*From .*modules\/release.js/s,
  );

  expect(await fleet.runner(['saltutil.sync_runners'])).toEqual(['runners.release']);
  await call('saltutil.refresh_pillar');
  expect(await fleet.runner(['release.survey', 'web', fleet.root])).toEqual({
    deployed: { web1: { version: 'web-2', host: 'web1' } },
    silent: [],
  });
});

it('lets a plugin override a function that the daemon answers itself, and takes up its new version', async () => {
  expect(await call('test.echo', 'a')).toBe('a');
  for (const version of ['1', '2']) {
    fleet.write('states/_utils/prefix.js', `exports.prefix = 'u${version} ';`);
    fleet.write('states/_modules/test.js', echo(`m${version} `));
    await call('saltutil.sync_all');
    expect(await call('test.echo', 'a')).toBe(`u${version} m${version} a`);
  }
});

it('says why a file cannot be used, and what Brine lacks', async () => {
  const files = {
    'modern.js': "\nimport { param } from 'brine-salt/plugin';",
    'empty.js': 'exports.run = () => 1;',
    'later.js': plugin("exports.f = defineFunction({ name: 'later.run', doc: '', params: {}, async run() {} });"),
    'snake.py': 'def run(): pass',
  };
  for (const [name, text] of Object.entries(files)) fleet.write(`states/_modules/${name}`, text);
  await call('saltutil.sync_modules');
  expect(await call('modern.run,empty.run,later.run,snake.run,rabbitmq.status', ',,,,')).toEqual({
    'modern.run': expect.stringMatching(/modern.js cannot be loaded: line 2: .*CommonJS/),
    'empty.run': expect.stringContaining('exports nothing that was made by defineFunction'),
    'later.run': expect.stringContaining('must be synchronous'),
    'snake.run': expect.stringContaining("'/no/such/python' cannot be started"),
    'rabbitmq.status': expect.stringMatching(/^'rabbitmq.status' is not available\..*python_long_tail: True/),
  });
});

it('starts an engine once it has been synced, and again when it fails', async () => {
  await call('saltutil.sync_engines');
  await fleet.event('brief/hello');
  const { stderr } = fleet.minions.get('web1');
  expect(stderr).toMatch(/The engine 'brief' is not available.*The engine 'brief' has ended.*a bad start/s);
});

it('runs the example client', async () => {
  const output = await run(process.execPath, 'examples/client/run.mjs', fleet.masterDir, 'web*', 'pwd; false');
  expect(output).toBe('web1: /\nexample/done: 1 failed\n');
});

it('ships declarations that fit the examples, and that catch a mistake', async () => {
  expect(await run('node_modules/.bin/tsx', 'scripts/declarations.ts')).toBe('');
  const check = ['--ignoreConfig', '--noEmit', '--strict', '--allowJs', '--module', 'node16', '--types', 'node'];
  const examples = ['_modules/release', '_states/release', '_grains/tier', '_runners/release'];
  const files = [...examples.map((name) => `examples/plugins/${name}.js`), 'examples/client/run.mjs'];
  expect(await run('node_modules/.bin/tsc', ...check, ...files, 'fixtures/plugins/mistyped.js')).toMatch(
    /^fixtures\/plugins\/mistyped.js.*'toUpperCase' does not exist on type 'number'.\n$/,
  );
});
