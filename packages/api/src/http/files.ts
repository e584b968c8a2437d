import { readFile, stat } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyReply } from 'fastify';
import { HttpError } from './errors.ts';
import { sendBytes } from './replies.ts';

const TYPES = new Map(
  Object.entries({
    '.css': 'text/css',
    '.gif': 'image/gif',
    '.htm': 'text/html',
    '.html': 'text/html',
    '.ico': 'image/x-icon',
    '.jpeg': 'image/jpeg',
    '.jpg': 'image/jpeg',
    '.js': 'text/javascript',
    '.json': 'application/json',
    '.map': 'application/json',
    '.mjs': 'text/javascript',
    '.png': 'image/png',
    '.svg': 'image/svg+xml',
    '.txt': 'text/plain',
    '.wasm': 'application/wasm',
    '.webp': 'image/webp',
    '.woff': 'font/woff',
    '.woff2': 'font/woff2',
  }),
);

export const notFound = (): HttpError => new HttpError(404, 'Nothing matches the given URI');

/** Browsers may keep a copy, and ask each time whether it is still good. */
export async function sendFile(reply: FastifyReply, path: string): Promise<FastifyReply> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) throw notFound();
  const tag = `W/"${stats.size}-${stats.mtimeMs}"`;
  reply.header('ETag', tag).header('Cache-Control', 'no-cache');
  if (reply.request.headers['if-none-match'] === tag) return reply.status(304).send();
  return sendBytes(
    reply.type(TYPES.get(extname(path).toLowerCase()) ?? 'application/octet-stream'),
    await readFile(path),
  );
}
