import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { readTextIfExists } from '@brine/host';
import { dict, dumpJson } from '@brine/values';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { configOf, delivered, EVENT, RESULTS, ReturnerBench } from '../support/returners.ts';
import { installed, Server } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

const bench = new ReturnerBench();
afterAll(() => bench.close());

const resultOf = (value: string) => RESULTS[0].copy().set('return', value);

async function scratchServer() {
  const server = await Server.create();
  onTestFinished(() => server.close());
  return server;
}

/** Answers with `statuses`, and then with 200. */
async function hook(statuses: number[] = [], tls?: { key: string; cert: string }) {
  const requests: { body: string; token: unknown }[] = [];
  const listener: RequestListener = async (request, response) => {
    requests.push({ body: await text(request), token: request.headers.authorization });
    response.writeHead(statuses.shift() ?? 200, { location: '/elsewhere' }).end('ok');
  };
  const server = tls
    ? createTlsServer({ key: readFileSync(tls.key), cert: readFileSync(tls.cert) }, listener)
    : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { requests, url: `http${tls ? 's' : ''}://127.0.0.1:${(server.address() as AddressInfo).port}/planted` };
}

it('rawfile_json writes the bytes that Salt does, and starts afresh after a torn line', async () => {
  const [theirs, ours] = [join(bench.folder, 'theirs'), join(bench.folder, 'ours')];
  const calls = [...RESULTS.map((result) => ['rawfile_json.returner', result]), ['rawfile_json.event_return', [EVENT]]];
  await bench.salt('3008', configOf('rawfile_json', { filename: theirs }), calls);
  const config = configOf('rawfile_json', { filename: ours });
  await bench.results('rawfile_json', config);
  await bench.events('rawfile_json', config);
  expect(readFileSync(ours, 'utf8')).toBe(readFileSync(theirs, 'utf8'));
  appendFileSync(ours, '{"torn');
  await bench.events('rawfile_json', config);
  expect(readFileSync(ours, 'utf8')).toMatch(/\{"torn\n\{"data"/);
});

it('syslog reaches rsyslog, with its facility, level and tag', async () => {
  const server = await scratchServer();
  const [socket, output, file] = ['socket', 'output', 'rsyslog.conf'].map((name) => join(server.folder, name));
  const config = configOf('syslog', { socket, tag: '-salt', level: 'LOG_ERR', facility: 'LOG_LOCAL3' });
  expect(await bench.results('syslog', config)).toMatchObject({ done: 0, fault: expect.stringContaining(socket) });
  writeFileSync(
    file,
    `module(load="imuxsock" SysSock.Use="off") input(type="imuxsock" Socket="${socket}")
     template(name="t" type="string" string="%pri-text% %syslogtag%%msg%\\n")
     local3.* action(type="omfile" file="${output}" template="t")`,
  );
  const args = ['-n', '-f', file, '-i', 'NONE'];
  await server.start(installed('/usr/sbin/rsyslogd', 'rsyslog'), args, () => existsSync(socket));
  const results = [resultOf('x'.repeat(300_000)), resultOf(`two\nlines é ${'y'.repeat(3000)}`)];
  expect(await bench.results('syslog', config, results)).toMatchObject({ done: 2, rejections: [expect.anything()] });
  const line = await waitFor('the line', () => readTextIfExists(output));
  expect(line).toBe(`local3.err -salt: ${dumpJson(results[1], { ensureAscii: false })}\n`);
});

const MAIL_SERVER = `
import email, email.policy, json, ssl, sys, time
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
class Handler:
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if "spam" in mail.get_content():
            return "554 No"
        print("MAIL", json.dumps([envelope.mail_from, envelope.rcpt_tos, mail["subject"], mail.get_content().splitlines()]), flush=True)
        return "250 OK"
context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
context.load_cert_chain("tls.crt", "tls.key")
check = lambda *args: AuthResult(success=args[4].password == b"planted", handled=False)
Controller(Handler(), "127.0.0.1", int(sys.argv[1]), server_hostname="test", tls_context=context, authenticator=check, auth_required=True).start()
print("ready", flush=True)
time.sleep(300)
`;

it('smtp sends the mail that Salt does, over verified TLS, and renders nothing that a minion sent', async () => {
  const server = await scratchServer();
  const { cert } = server.certificate();
  installed('/usr/lib/python3/dist-packages/aiosmtpd', 'python3-aiosmtpd');
  await server.start('/usr/bin/python3', ['-c', MAIL_SERVER, `${server.port}`], () => server.output.includes('ready'));
  const mail = async (index: number) =>
    JSON.parse(await waitFor('the mail', () => [...server.output.matchAll(/^MAIL (.*)\n/gm)][index]?.[1]));
  const untrusting = configOf('smtp', {
    ...{ host: '127.0.0.1', port: server.port, tls: true, username: 'salt', password: 'planted' },
    ...{ from: 'salt@example.test', to: 'a@example.test,b@example.test', subject: 'Job {{ jid }}', fields: 'id,fun' },
  });
  const config = { ...untrusting, ca_bundle: cert };
  // Salt's default renderer reads the message as YAML, and mails the result's repr.
  await bench.salt('3006', { ...config, 'smtp.renderer': 'jinja' }, [['smtp.returner', RESULTS[1]]]);
  expect(await bench.results('smtp', config, [RESULTS[1]])).toEqual(delivered(1));
  expect(await mail(1)).toEqual(await mail(0));

  const sly = resultOf('ok').set('fun', '{{ 6 * 7 }}\r\nBcc: c@example.test');
  expect(await bench.results('smtp', config, [resultOf('spam'), sly])).toMatchObject({ done: 2, fault: undefined });
  expect((await mail(2)).slice(1, 3)).toEqual([
    ['a@example.test', 'b@example.test'],
    expect.stringContaining('{{ 6 * 7 }}'),
  ]);
  expect((await bench.results('smtp', untrusting)).fault).toContain('self-signed');
  expect(await bench.results('smtp', { ...config, 'smtp.password': 'wrong' })).toMatchObject({ done: 0 });
});

it('slack_webhook posts the messages that Salt does, with markup escaped', async () => {
  const { url, requests } = await hook();
  const config = configOf('slack_webhook', { webhook: url, show_tasks: true });
  const results = [...RESULTS, resultOf('<!channel>')].map((result) => result.copy().set('id', 'web'));
  await bench.salt(
    '3006',
    config,
    results.map((result) => ['slack_webhook.returner', result]),
  );
  expect(await bench.results('slack_webhook', config, results)).toEqual(delivered(3));
  expect(await bench.events('slack_webhook', config)).toEqual(delivered(1));
  const payloads = requests.map(({ body }) => new URLSearchParams(body).get('payload'));
  expect(payloads.slice(3)).toEqual(
    payloads.slice(0, 3).map((json) => json?.replace('<!channel>', '&lt;!channel&gt;')),
  );
});

it('webhook stops at an outage or a redirect, and passes over what is refused', async () => {
  const { url, requests } = await hook([200, 422, 503, 302]);
  const config = configOf('webhook', { url, headers: { Authorization: 'Bearer planted' } });
  const events = ['a', 'b', 'c', 'd'].map((tag) => ({ tag, data: dict({}) }));
  const outcome = await bench.events('webhook', config, events);
  expect(outcome).toMatchObject({
    done: 2,
    rejections: [expect.stringContaining('422')],
    fault: expect.stringContaining('503'),
  });
  expect(JSON.stringify(outcome)).not.toContain('planted');
  expect(await bench.events('webhook', config, events.slice(2))).toMatchObject({ done: 0 });
  expect(await bench.events('webhook', { ...config, 'webhook.batch': true }, events.slice(2))).toEqual(delivered(2));
  expect([requests[0], requests.at(-1)?.body]).toEqual([
    { body: '{"data": {}, "tag": "a"}', token: 'Bearer planted' },
    '[{"data": {}, "tag": "c"}, {"data": {}, "tag": "d"}]',
  ]);
});

it("webhook checks the server's certificate", async () => {
  const tls = (await scratchServer()).certificate();
  const config = configOf('webhook', { url: (await hook([], tls)).url });
  expect((await bench.events('webhook', config)).fault).toMatch(/self.signed/);
  expect(await bench.events('webhook', { ...config, ca_bundle: tls.cert })).toEqual(delivered(1));
});
