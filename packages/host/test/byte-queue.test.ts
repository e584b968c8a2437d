import { expect, it } from 'vitest';
import { ByteQueue } from '../src/byte-queue.ts';

it('holds a message that arrives byte by byte in few pieces', () => {
  const [queue, message] = [new ByteQueue(), Buffer.from(Array.from({ length: 10_000 }, (_, index) => index % 251))];
  for (const byte of message) queue.push(Buffer.of(byte));
  expect((queue as unknown as { chunks: Buffer[] }).chunks.length).toBeLessThan(10);
  expect(Buffer.concat([queue.take(3), queue.take(queue.length)]).equals(message)).toBe(true);
});
