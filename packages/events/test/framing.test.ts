import { withLengthPrefix } from '@brine/host';
import { dict, pack } from '@brine/values';
import { expect, it } from 'vitest';
import { encodeFrames, FrameReader } from '../src/framing.ts';

const BODIES = [0, 1, 255, 256, 65_535, 65_536].map((size) => Buffer.alloc(size, 0x82));
const packed = (body: Buffer, head = {}) => pack(dict({ head, body }), 'event');

it('writes frames as the general encoder does', () => {
  const frames = BODIES.map((body) => packed(body));
  expect(encodeFrames(BODIES, false).equals(Buffer.concat(frames))).toBe(true);
  expect(encodeFrames(BODIES, true).equals(Buffer.concat(frames.map(withLengthPrefix)))).toBe(true);
});

it.each([1, 7, 300, 70_000, 1_000_000])('reads usual frames among others, in pieces of %i bytes', (size) => {
  const odd = packed(Buffer.from('odd'), { mid: 1 });
  const stream = Buffer.concat([encodeFrames(BODIES, true), odd, encodeFrames(BODIES, false), withLengthPrefix(odd)]);
  const [reader, read] = [new FrameReader(), [] as Buffer[]];
  for (let start = 0; start < stream.length; start += size)
    read.push(...reader.read(stream.subarray(start, start + size)));
  const half = [...BODIES, Buffer.from('odd')].map(String);
  expect(read.map(String)).toEqual([...half, ...half]);
});
