import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict, repr } from '@brine/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';

// Salt puts credentials in argument lists and in the clone, so there is nothing to record.

const SERVER = `
  const fs = require('node:fs');
  const server = require('node:https').createServer({ key: fs.readFileSync('key'), cert: fs.readFileSync('cert') });
  server.on('request', ({ url, headers }, response) => {
    const path = 'up/.git' + url.split('?')[0];
    if (headers.authorization !== 'Basic ' + btoa('me:p@ss sesame')) response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    else if (fs.existsSync(path)) response.end(fs.readFileSync(path));
    else response.writeHead(404).end();
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

const SET_UP = `
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=git \
    -addext subjectAltName=IP:127.0.0.1
  git init -q up; cd up
  git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m one; git update-server-info`;

test('HTTPS credentials reach the server, but no argument list, result or clone', async () => {
  const { folder, run } = scratchMinion();
  execFileSync('sh', ['-ec', SET_UP], { cwd: folder, stdio: 'pipe' });
  const server = spawn(process.execPath, ['-e', SERVER], { cwd: folder });
  onTestFinished(() => {
    server.kill();
    vi.unstubAllEnvs();
  });
  const host = `127.0.0.1:${Number(String(await once(server.stdout, 'data')))}`;
  vi.stubEnv('GIT_SSL_CAINFO', join(folder, 'cert'));
  vi.stubEnv('GIT_TRACE', join(folder, 'trace'));
  vi.stubEnv('no_proxy', '127.0.0.1');
  const latest = (args) =>
    run('state.single', ['git.latest'], dict({ target: join(folder, 'co'), ...args })).value.values()[0];

  const results = [
    latest({ name: `https://${host}/`, https_user: 'me', https_pass: 'wrong sesame' }),
    latest({ name: `https://${host}/`, https_user: 'me', https_pass: 'p@ss sesame' }),
    latest({ name: `https://me:p%40ss%20sesame@${host}/` }),
  ];

  expect(results.map((result) => result.get('result'))).toEqual([false, true, true]);
  expect(results[0].get('comment')).toContain('Authentication failed');
  const trace = readFileSync(join(folder, 'trace'), 'utf8');
  expect(trace).toContain('git-remote-https');
  const reported = results.map((result) => repr(['name', 'comment', 'changes'].map((key) => result.get(key))));
  expect(trace + reported + readFileSync(join(folder, 'co/.git/config'), 'utf8')).not.toContain('sesame');
});

test('a revision cannot pass for an option', () => {
  const { folder, run } = scratchMinion();
  expect(run('git.checkout', [folder, '--orphan=x']).error.message).toContain('cannot start with a dash');
});
