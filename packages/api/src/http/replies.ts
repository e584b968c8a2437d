import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { asJsonData } from '@brine/events';
import { dumpJson, type Literal, toValue, type Value } from '@brine/values';
import { dumpYaml } from '@brine/yaml';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from './errors.ts';

const WRITERS = new Map<string, (value: Value) => string>([
  ['application/json', jsonText],
  ['application/x-yaml', (value) => dumpYaml(value, { defaultFlowStyle: false })],
]);
const SMALLEST_COMPRESSED = 16_384;

export function jsonText(value: Value): string {
  return dumpJson(asJsonData(value), { ensureAscii: false });
}

/** The media types of the `Accept` header, the most wanted first. */
export function acceptedTypes({ headers }: FastifyRequest): string[] {
  return (headers.accept || '*/*')
    .split(',')
    .map((range) => ({
      type: (range.split(';', 1)[0] ?? '').trim().toLowerCase(),
      weight: Number(/;\s*q=([\d.]+)/.exec(range)?.[1] ?? 1),
    }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || Number(a.type.endsWith('*')) - Number(b.type.endsWith('*')))
    .map(({ type }) => type);
}

/** A handler whose result goes out as JSON or YAML. Nothing is done for a client that could read neither. */
export function answering(produce: (request: FastifyRequest, reply: FastifyReply) => Literal | Promise<Literal>) {
  return async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
    const wanted = acceptedTypes(request).map((type) =>
      /^(?:\*|application)\/\*$/.test(type) ? 'application/json' : type,
    );
    const type = wanted.find((each) => WRITERS.has(each)) ?? '';
    const write = WRITERS.get(type);
    if (!write)
      throw new HttpError(406, `This resource only emits these media types: ${[...WRITERS.keys()].join(', ')}.`);
    const text = write(toValue(await produce(request, reply)));
    return sendBytes(reply.type(type).header('Cache-Control', 'no-store'), Buffer.from(text));
  };
}

/** Compresses what is large, away from the event loop. */
export async function sendBytes(reply: FastifyReply, bytes: Buffer): Promise<FastifyReply> {
  const mayCompress = /\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))/.test(reply.request.headers['accept-encoding'] ?? '');
  reply.header('Vary', 'Accept, Accept-Encoding, Origin');
  if (bytes.length < SMALLEST_COMPRESSED || !mayCompress) return reply.send(bytes);
  return reply.header('Content-Encoding', 'gzip').send(await promisify(gzip)(bytes, { level: 3 }));
}
