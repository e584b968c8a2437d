import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { installed, Server } from './servers.ts';

const IDENTITY = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];

/** Writes files to a branch of the repository in `folder`, which is made if need be, and commits them. */
export function commit(folder: string, files: Record<string, string>, branch = 'master') {
  const git = (...args: string[]) =>
    execFileSync(installed('/usr/bin/git', 'git'), [...IDENTITY, ...args], { cwd: folder, stdio: 'pipe' });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  git('init', '-q');
  git('checkout', '-qB', branch);
  git('add', '-A');
  git('commit', '-qm', 'change');
}

/** Serves the repositories in `folder` over HTTPS on loopback, to one `user:password`. Its certificate signs itself. */
export async function serveGit(folder: string, login: string, onRequest: () => void) {
  const keys = await Server.create();
  const { key, cert } = keys.certificate();
  const state = { isDown: false };
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (request, response) => {
    onRequest();
    if (state.isDown) return response.writeHead(503).end();
    if (request.headers.authorization !== `Basic ${btoa(login)}`) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const [PATH_INFO, QUERY_STRING = ''] = (request.url as string).split('?');
    const { method: REQUEST_METHOD, headers } = request;
    const cgi = { PATH_INFO, QUERY_STRING, REQUEST_METHOD, CONTENT_TYPE: headers['content-type'] };
    const env = { ...process.env, ...cgi, GIT_PROJECT_ROOT: folder, GIT_HTTP_EXPORT_ALL: '1' };
    const backend = spawn('git', ['http-backend'], { env });
    request.pipe(backend.stdin.on('error', () => {}));
    const output = Buffer.concat(await backend.stdout.toArray());
    const end = output.indexOf('\r\n\r\n');
    const type = /^Content-Type: (.*)/m.exec(output.toString('latin1', 0, end))?.[1] ?? 'text/plain';
    response.writeHead(200, { 'content-type': type }).end(output.subarray(end + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close().closeAllConnections();
    return keys.close();
  };
  return Object.assign(state, { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, close });
}
