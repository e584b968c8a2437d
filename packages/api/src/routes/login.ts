import { compareText, Dict, repr, type Value } from '@brine/values';
import type { FastifyRequest } from 'fastify';
import type { Routes } from '../api.ts';
import { readLowstates } from '../http/bodies.ts';
import { HttpError } from '../http/errors.ts';
import { answering } from '../http/replies.ts';

export const loginRoutes: Routes = (app, { sessions, settings }) => {
  app.post(
    '/token',
    answering(async (request) => {
      const tokens: Dict[] = [];
      for (const login of readLowstates(request)) {
        if (!['username', 'password', 'eauth'].every((key) => login.has(key))) {
          throw new HttpError(400, 'Require "username", "password", and "eauth" params');
        }
        const { data } = await sessions.logIn(request, login);
        tokens.push(new Dict([...data].filter(([key]) => key !== 'auth_list')));
      }
      return tokens;
    }),
  );
  if (!settings.sessions) return;

  app.get(
    '/login',
    answering((_, reply) => {
      reply.header('WWW-Authenticate', 'Session');
      return { status: null, return: 'Please log in' };
    }),
  );
  app.post(
    '/login',
    answering(async (request, reply) => {
      const session = await sessions.logIn(request, firstOf(request));
      const { token, data, name, eauth, acl } = session;
      sessions.setCookie(request, reply.header('X-Auth-Token', token), session);
      const [expire, start] = [data.get('expire'), data.get('start')];
      return { return: [{ token, expire, start, user: name, eauth, perms: sorted(acl.entries) }] };
    }),
  );
  app.post(
    '/logout',
    answering(async (request, reply) => {
      await sessions.logOut(request, reply);
      return { return: 'Your token has been cleared' };
    }),
  );
};

export function firstOf(request: FastifyRequest): Dict {
  return readLowstates(request)[0] ?? new Dict();
}

/** Texts come first, and nothing comes twice. Having none is an empty dictionary, which SaltGUI looks for. */
function sorted(rules: readonly Value[]): Value {
  const byText = new Map(rules.map((rule) => [typeof rule === 'string' ? `a${rule}` : `b${repr(rule)}`, rule]));
  return rules.length > 0 ? [...byText].sort(([a], [b]) => compareText(a, b)).map(([, rule]) => rule) : new Dict();
}
