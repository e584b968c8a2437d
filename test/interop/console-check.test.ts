import type { Browser } from 'playwright-core';
import { afterAll, expect, it } from 'vitest';
import { ApiFleet } from '../support/api.ts';
import { launchChromium } from '../support/console.ts';
import { commit } from '../support/git.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
let api: ApiFleet;
let browser: Browser;

afterAll(() => Promise.all([browser?.close(), api?.fleet.close()]));

it('shows the findings of a check, and what a change touches', async () => {
  api = await ApiFleet.create();
  const { fleet } = api;
  const site = 'motd:\n  file.managed:\n    - name: /etc/motd\n    - source: salt://motd\n';
  commit(`${fleet.root}/states`, {
    'top.sls': "base: {'*': [site]}",
    'site.sls': site,
    motd: 'old\n',
    'spare.sls': '',
  });
  fleet.write('states/motd', `${MARKUP}\n`);
  fleet.write('states/site.sls', `${site}ntp:\n  pkg.instaled:\n    - version: {{ salt['cmd.run']('true') }}\n`);
  await fleet.startMaster();
  [browser] = await Promise.all([launchChromium(), api.startApi(), fleet.join('web1')]);
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  await page.goto(`${api.url}/console/#/check?before=HEAD`);
  await page.getByLabel('User').fill('admin');
  await page.getByLabel('Password').fill('admin-pw');
  await page.locator('button:enabled').click();
  const check = () => page.getByRole('button', { name: 'Check', exact: true }).click();
  await check();
  const card = (name: string) => page.getByRole('region', { name }).textContent();
  expect(await card('Errors')).toMatch(/site\.sls:6.*Did you mean 'pkg\.installed'\?web1/);
  expect(await card('Warnings')).toContain('spare.sls');
  expect(await card('Not judged')).toContain('cmd.run');
  expect(await card('The change touches 1 minion')).toContain(`-old\n+${MARKUP}`);
  expect(await page.locator('main img').count()).toBe(0);

  await page.getByLabel('Compare with git revision').fill('nowhere');
  await check();
  expect(await page.getByRole('alert').textContent()).toContain('nowhere is not a revision');
});
