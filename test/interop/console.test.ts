import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateKeyPair } from '@brine/crypto';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { ApiFleet } from '../support/api.ts';
import { launchChromium, seedAbsentMinions } from '../support/console.ts';
import type { Fleet } from '../support/fleet.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const BIG_JOB = '20200101000000000001';
const complaints: string[] = [];
let api: ApiFleet;
let fleet: Fleet;
let browser: Browser;
let page: Page;

beforeAll(async () => {
  api = await ApiFleet.create({ health: { report_interval: 1 } });
  fleet = api.fleet;
  const motd = 'motd:\n  file.managed:\n    - name: {{ opts.root_dir }}/motd\n    - contents: new\n';
  const broken = `{% if grains.id == 'web2' %}\nbroken:\n  file.exists: [name: '/${MARKUP}']\n{% endif %}\n`;
  fleet.write('states/site.sls', motd + broken);
  await seedAbsentMinions(fleet, 10_000, BIG_JOB);
  await fleet.startMaster();
  const minions = ['web1', 'web2'].map((id) => fleet.join(id, 'brine', { grains: { role: 'web', note: MARKUP } }));
  [browser] = await Promise.all([launchChromium(), api.startApi(), ...minions]);
  for (const id of ['web1', 'web2']) fleet.write(`${id}/motd`, 'old\n');
  page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on(
    'console',
    (message) => message.text().startsWith('Failed to load resource') || complaints.push(message.text()),
  );
  page.on('request', (request) => request.url().startsWith(api.url) || complaints.push(`Asked for ${request.url()}`));
});
afterEach(() => expect(complaints.splice(0)).toEqual([]));
afterAll(() => Promise.all([browser?.close(), fleet?.close()]));

const open = (hash: string) => page.goto(`${api.url}/console/#/${hash}`);
const see = (text: string | RegExp) => page.getByRole('main').getByText(text).first().waitFor();
const press = (name: string) => page.getByRole('button', { name, exact: true }).last().click();
const elements = () => page.locator('*').count();

async function logIn(name: string, password: string) {
  await page.getByLabel('User').fill(name);
  await page.getByLabel('Password').fill(password);
  await page.locator('button:enabled').waitFor();
  await page.keyboard.press('Enter');
}

it('leads from / to the login, and from there to the overview', async () => {
  await page.goto(api.url);
  await logIn('admin', 'wrong');
  await see('Could not authenticate');
  await logIn('admin', 'admin-pw');
  await see(/^10,002 minions/);
  await page.getByRole('slider', { name: 'Job outcomes' }).waitFor();
  expect(await page.evaluate('document.cookie + Object.keys(localStorage)')).toBe('');
});

it('pages and searches 10,002 minions by keyboard, and shows their grains as text', async () => {
  await page.keyboard.type('gm');
  await see('1–50 of 10,002');
  expect(await elements()).toBeLessThan(1500);
  await page.keyboard.type('/web* and G@role:web');
  await see(/^2 minions$/);
  await page.getByRole('link', { name: 'web1' }).press('Enter');
  await see(MARKUP);
  expect(await page.locator('main img').count()).toBe(0);
});

it('groups the results of 10,000 minions, failures first', async () => {
  await open(`jobs/${BIG_JOB}`);
  await see('9,990 minions');
  expect(await page.locator('summary b').allTextContents()).toEqual(['10 minions', '9,990 minions']);
  await see('No such unit');
  expect(await page.getByRole('region', { name: 'Slowest states' }).textContent()).toContain('node09999');
  expect(await elements()).toBeLessThan(1500);
});

it('previews, tries and confirms a state run', async () => {
  const motd = () => readFileSync(join(fleet.root, 'web1/motd'), 'utf8');
  await open('run');
  await page.getByLabel('Target').fill('web* or node00001');
  await page.getByLabel('Match by').selectOption('compound');
  await page.getByLabel('Function').fill('state.apply');
  await page.getByLabel('Arguments').fill(`site pillar='{"a": "b c"}'`);
  await press('Preview');
  await see('3 minions match');
  await press('Dry run');
  await see('2 of 3 returned');
  await page.getByRole('region', { name: 'Not returned' }).getByText('offline').waitFor();
  await page.locator('.diff .added').first().getByText('+new').waitFor();
  await see(`Specified path /${MARKUP} does not exist`);
  expect([await page.locator('summary b').allTextContents(), motd()]).toEqual([['web2', 'web1'], 'old\n']);

  await page.getByRole('link', { name: 'Run for real' }).click();
  expect(await page.getByLabel('Arguments').inputValue()).toBe(`site pillar='{"a": "b c"}'`);
  await press('Preview');
  await press('Run…');
  await press('Run');
  await see('2 of 3 returned');
  expect(motd()).toBe('new\n');
  await open('jobs?outcome=failed&user=admin');
  await see('dry run');
  expect(await page.locator('tbody tr').count()).toBe(2);
});

it("draws a run's graph, and explains a state from a minion's page", async () => {
  const states = {
    fetch: { 'cmd.run': [{ name: 'sleep 1' }] },
    user: 'test.nop',
    folder: { 'test.nop': [{ require: ['user'] }] },
    [MARKUP]: { 'test.fail_without_changes': [{ require: ['fetch', 'folder'] }] },
  };
  fleet.write('states/top.sls', 'base: {web1: [chain]}');
  fleet.write('states/chain.sls', JSON.stringify(states, null, 1));
  const { stdout } = await fleet.run('salt', ['--async', 'web1', 'state.apply']);
  await open(`jobs/${/\d{20}/.exec(stdout)}`);
  await press('Show the graph');
  await see(/critical path: 2 states/);
  expect(await page.locator('.graph g.critical title').allTextContents()).toEqual([
    'fetch: cmd.run sleep 1',
    `${MARKUP}: test.fail_without_changes ${MARKUP}`,
  ]);
  await open('minions/web1');
  await page.getByLabel("A state's ID").fill(MARKUP);
  await press('Explain the state');
  await see(/waits for +folder: test.nop, by require/);
});

it('leads from drift to a plan, applies it, and shows which state is at work', async () => {
  const gate = join(fleet.root, 'gate');
  const wait = `wait: {cmd.run: [name: 'until [ -e ${gate} ]; do sleep 0.1; done', creates: ${gate}]}`;
  fleet.write('states/top.sls', 'base: {web1: [drift]}');
  fleet.write('states/drift.sls', `page: {file.managed: [name: ${fleet.root}/page, contents: '${MARKUP}']}\n${wait}`);
  await fleet.salt(['web1', 'state.plan']);
  await open('drift');
  await page.getByRole('link', { name: 'page, wait' }).click();
  await page.locator('.diff .added').getByText(`+${MARKUP}`).waitFor();
  await see(/Cannot be known/);
  await page.getByRole('link', { name: 'Apply this plan' }).click();
  await press('Preview');
  await press('Run…');
  await press('Run');
  await page.getByRole('region', { name: 'At work' }).getByText('cmd.run wait').waitFor();
  fleet.write('gate', '');
  await see('1 of 1 returned');
  await open('drift?show=in_sync');
  await page.getByRole('link', { name: 'web1' }).waitFor();
});

it('accepts only the key whose fingerprint was shown', async () => {
  const offer = () => fleet.write(`master/pki/minions_pre/${MARKUP}`, generateKeyPair(2048).publicPem);
  const accept = async (meanwhile?: () => void) => {
    await page.getByLabel(`Select ${MARKUP}`).check();
    await press('Accept');
    meanwhile?.();
    await page.getByRole('dialog').getByRole('button', { name: 'Accept' }).click();
  };
  offer();
  await open('keys');
  await accept(offer);
  await see('has changed since it was shown');
  await page.keyboard.press('Escape');
  await see('0 selected');
  await accept();
  await see('No pending keys');
  expect(existsSync(join(fleet.masterDir, 'pki/minions', MARKUP))).toBe(true);
});

it('shows filtered events as they come', async () => {
  await open('events?filter=salt/netapi/*');
  await see(/^live$/);
  await api.send({ as: 'admin', post: '/hook/deploy', json: { note: MARKUP } });
  await page.locator('summary').click();
  await see(`note: ${MARKUP}`);
  expect(await page.locator('summary').allTextContents()).toEqual([expect.stringContaining('salt/netapi/hook/deploy')]);
});

it('fits a phone, in the dark too', async () => {
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await press('Switch between light and dark');
  expect(await background()).not.toBe(light);
  await page.setViewportSize({ width: 360, height: 700 });
  const landmarks = {
    overview: 'Recent jobs',
    minions: 'node00001',
    'keys?state=accepted': 'node00002',
    jobs: 'dry run',
    [`jobs/${BIG_JOB}`]: 'No such unit',
    run: 'Arguments',
  };
  for (const [hash, text] of Object.entries(landmarks)) {
    await open(hash);
    await see(text);
    const beyond =
      "[...document.querySelectorAll('main :is(table, .card, input, pre)')].filter((e) => e.getBoundingClientRect().right > 360).length";
    expect([hash, await page.evaluate(beyond)]).toEqual([hash, 0]);
  }
});

it("holds a limited user to the master's rules", async () => {
  await press('Log out');
  await logIn('web', 'web-pw');
  await page.getByRole('navigation').waitFor();
  expect(await page.locator('nav span').allTextContents()).toEqual(['Jobs', 'Run']);
  await page.getByLabel('Target').fill('*');
  await page.getByLabel('Function').fill('test.ping');
  await press('Preview');
  await see('Your rules do not permit this.');
  await open('minions');
  await see('Your rules do not include the runner function health.minions.');
  await fleet.event('brine/audit/view/denied', (data) => data.get('user') === 'web');
});

it('refuses what did not come from its own page, or was not previewed', async () => {
  const status = async (request) => (await api.send(request)).status;
  const run = { as: 'admin', post: '/console/api/run', json: { target: 'web1', fun: 'test.ping', seal: 'old' } };
  expect([await status(run), await status({ ...run, headers: { 'X-Brine-Console': '1' } })]).toEqual([403, 409]);
  for (const view of ['viewer', 'overview', 'minions', 'keys', 'jobs', `job?jid=${BIG_JOB}`, 'events']) {
    expect(await status({ get: `/console/api/${view}` })).toBe(401);
  }
  expect(await status({ as: 'idle', get: `/console/api/result?jid=${BIG_JOB}&minion=node00001` })).toBe(403);
  const namesake = await api.send({
    post: '/login',
    json: { eauth: 'sharedsecret', username: 'admin', password: 'the-secret' },
  });
  const token = namesake.headers.get('x-auth-token');
  const ownJobs = async () =>
    (await (await api.send({ token, get: '/console/api/jobs' })).json()).rows.map(({ fun }) => fun);
  await api.send({ token, post: '/', json: { client: 'local', tgt: 'web1', fun: 'test.ping' } });
  expect(await ownJobs()).toEqual(['test.ping']);
  const policy = (await api.send({ get: '/console/' })).headers.get('content-security-policy');
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
});
