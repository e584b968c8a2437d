import { STATUS_CODES } from 'node:http';
import { AccessError, RunnerTimeout } from '@brine/client';
import { BusUnavailableError } from '@brine/events';
import { UserError } from '@brine/host';
import { NoRootKeyError, UnreachableError } from '@brine/transport';
import { MatchTimeout } from '@brine/values';
import type { FastifyReply } from 'fastify';

export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** What the client is told about a fault. Undefined for a bug, whose details are for the log only. */
export function asHttpError(error: unknown, reply: FastifyReply): HttpError | undefined {
  if (error instanceof HttpError) return error;
  if (error instanceof AccessError && error.retryAfter) {
    reply.header('Retry-After', error.retryAfter);
    return new HttpError(429, `Too many logins have failed. Try again in ${error.retryAfter} s.`);
  }
  if (error instanceof AccessError) return new HttpError(401, error.reason);
  if (error instanceof RunnerTimeout) return new HttpError(504, error.message);
  if (error instanceof UnreachableError || error instanceof BusUnavailableError || error instanceof NoRootKeyError) {
    return new HttpError(503, 'Salt Master is not available.');
  }
  if (error instanceof UserError || error instanceof MatchTimeout) return new HttpError(400, error.message);
  // Fastify's own, such as for a body that is too large.
  const { statusCode = 500, message = '' } = error as { statusCode?: number; message?: string };
  return statusCode < 500 ? new HttpError(statusCode, message) : undefined;
}

/** Salt's errors are pages, whatever the client accepts. */
export function sendErrorPage(reply: FastifyReply, { status, message }: HttpError): FastifyReply {
  const title = `${status} ${STATUS_CODES[status]}`;
  const text = message.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
  return reply
    .status(status)
    .type('text/html;charset=utf-8')
    .header('Content-Security-Policy', "default-src 'none'")
    .send(`<!DOCTYPE html>\n<title>${title}</title>\n<h2>${title}</h2>\n<p>${text}</p>\n`);
}
