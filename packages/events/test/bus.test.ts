import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Counters, Logger } from '@brine/host';
import { dict, repr } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import recorded from '../../../fixtures/wire/recorded.json';
import { waitFor } from '../../../test/support/wait.ts';
import { decodeBody, FrameReader } from '../src/framing.ts';
import { EventBus, fireEvents, subscribeToEvents } from '../src/index.ts';

async function startBus(settings = {}, maxUnreadBytes?: number) {
  const folder = mkdtempSync(join(tmpdir(), 'bus-'));
  const [opts, counters] = [dict({ sock_dir: folder, ...settings }), new Counters()];
  const bus = new EventBus({ opts, counters, log: new Logger(() => {}), maxUnreadBytes });
  await bus.listen();
  onTestFinished(() => {
    bus.close();
    rmSync(folder, { recursive: true });
  });
  const tags: string[] = [];
  await subscribeToEvents(opts, (tag) => tags.push(tag));
  return { bus, opts, counters, tags, path: (kind: string) => join(folder, `master_event_${kind}.ipc`) };
}

it("reads both of Salt's framings, however the stream is cut", () => {
  const stream = Buffer.from([...recorded.frames, ...recorded.frames].join(''), 'hex');
  for (const size of [1, 7, stream.length]) {
    const reader = new FrameReader();
    const bodies: Buffer[] = [];
    for (let start = 0; start < stream.length; start += size)
      bodies.push(...reader.read(stream.subarray(start, start + size)));
    expect(bodies.map(decodeBody).map(({ tag, data }) => `${tag} ${repr(data)}`)).toEqual(
      Array(4).fill("a/tag {'n': 1.0, 'raw': b'\\xff'}"),
    );
  }
});

it.each([false, true])('relays events in order, past a bad writer (length prefix: %s)', async (prefixed) => {
  const { opts, tags, path } = await startBus({ event_length_prefix: prefixed });
  await once(connect(path('pull')).end(Buffer.from('ffffffffff', 'hex')), 'close');
  await fireEvents(
    opts,
    ['a', 'b', 'c'].map((tag) => ({ tag, data: dict({}) })),
  );
  await waitFor('three events', () => tags.length === 3);
  expect(tags).toEqual(['a', 'b', 'c']);
  expect([statSync(path('pub')).mode & 0o777, statSync(path('pull')).mode & 0o777]).toEqual([0o660, 0o600]);
});

it('drops a reader that does not read, and keeps serving one that does', async () => {
  const { bus, counters, tags, path } = await startBus({}, 1_000_000);
  const idle = connect(path('pub')).on('error', () => {});
  await once(idle, 'connect');
  let sent = 0;
  while (sent < 50 && counters.get('event_readers_dropped') === 0) {
    bus.fire('big', dict({ text: 'x'.repeat(400_000) }));
    sent++;
    await waitFor('the reader', () => tags.length === sent);
  }
  idle.destroy();
  expect(counters.get('event_readers_dropped')).toBe(1);
});

it('refuses a socket path that the kernel would cut short', async () => {
  await expect(fireEvents(dict({ sock_dir: `/${'x'.repeat(100)}` }), [])).rejects.toThrow('Set a shorter sock_dir');
});
