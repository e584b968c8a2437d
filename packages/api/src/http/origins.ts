import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Settings } from '../settings.ts';

/** Whether a browser sent this for a page from another origin, which `cors_origin` does not name. */
export function isForeign({ headers, host }: FastifyRequest, { corsOrigins }: Settings): boolean {
  const { origin, 'sec-fetch-site': site } = headers;
  if (origin !== undefined && origin !== '*' && corsOrigins.includes(origin)) return false;
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  // Browsers say nothing of the site over plain HTTP. Programs send neither header.
  return origin !== undefined && (!URL.canParse(origin) || new URL(origin).host !== host);
}

/** As in Salt, any page may call with a token that it has. Only the listed origins may use the cookie. */
export function allowOtherOrigins({ headers, method }: FastifyRequest, reply: FastifyReply, settings: Settings): void {
  const isListed =
    headers.origin !== undefined && headers.origin !== '*' && settings.corsOrigins.includes(headers.origin);
  reply.header('Access-Control-Allow-Origin', isListed ? headers.origin : '*');
  reply.header('Access-Control-Expose-Headers', 'X-Auth-Token, Retry-After');
  if (isListed) reply.header('Access-Control-Allow-Credentials', 'true');
  if (method !== 'OPTIONS') return;
  reply.header('Access-Control-Allow-Methods', 'GET, POST');
  reply.header('Access-Control-Allow-Headers', 'Content-Type, X-Auth-Token, X-Requested-With');
  reply.header('Access-Control-Max-Age', '1400');
}
