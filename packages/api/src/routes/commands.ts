import { Dict, dict, dictAt, type Fields, str, textAt, toValue, type Value } from '@brine/values';
import type { FastifyRequest } from 'fastify';
import type { Routes } from '../api.ts';
import { CLIENTS, execute } from '../clients/execute.ts';
import { wheelResult } from '../clients/on-master.ts';
import { readLowstates } from '../http/bodies.ts';
import { HttpError } from '../http/errors.ts';
import { answering } from '../http/replies.ts';
import { tarOf } from '../http/tar.ts';
import { firstOf } from './login.ts';

/** The routes that run something: any command at `/` and `/run`, and short forms for minions, jobs and keys. */
export const commandRoutes: Routes = (app, api) => {
  const asUser = async (request: FastifyRequest, read: () => Dict[]): Promise<Value[]> => {
    const session = await api.sessions.of(request);
    return (await execute(api, request, read(), session)).map(toValue);
  };
  const one = async (request: FastifyRequest, command: Fields): Promise<Value> =>
    (await asUser(request, () => [dict(command)]))[0] ?? null;
  const idOf = ({ params }: FastifyRequest): string | undefined => (params as { id?: string }).id || undefined;

  app.get(
    '/',
    answering(() => ({ return: 'Welcome', clients: [...CLIENTS.keys()] })),
  );
  app.post(
    '/',
    answering(async (request) => ({ return: await asUser(request, () => readLowstates(request)) })),
  );
  app.post(
    '/run',
    answering(async (request) => ({ return: await execute(api, request, readLowstates(request)) })),
  );

  app.get(
    '/keys/:id?',
    answering(async (request) => {
      const match = idOf(request);
      return {
        return: wheelResult(await one(request, { client: 'wheel', fun: match ? 'key.finger' : 'key.list_all', match })),
      };
    }),
  );
  app.post('/keys', async (request, reply) => {
    const command = firstOf(request).copy().set('client', 'wheel').set('fun', 'key.gen_accept');
    const id = str(command.pop('mid') ?? command.get('id_') ?? '');
    const session = command.has('eauth') || command.has('token') ? undefined : await api.sessions.of(request);
    const [result = null] = await execute(api, request, [command.set('id_', id)], session);
    const pair = wheelResult(toValue(result));
    const [pub, priv] = ['pub', 'priv'].map((key) => textAt(pair, key));
    if (!pub || !priv) throw new HttpError(409, `There is a key for ${id} already. Send 'force' to replace it.`);
    const files = [
      { name: 'minion.pub', mode: 0o644, text: pub },
      { name: 'minion.pem', mode: 0o600, text: priv },
    ];
    return reply
      .type('application/x-tar')
      .header('Content-Disposition', `attachment; filename="saltkeys-${id.replace(/[^\w.@-]/g, '_')}.tar"`)
      .header('Cache-Control', 'no-store')
      .send(tarOf(files));
  });
  if (!api.settings.sessions) return;

  app.get(
    '/minions/:id?',
    answering(async (request) => ({
      return: [await one(request, { client: 'local', tgt: idOf(request) ?? '*', fun: 'grains.items' })],
    })),
  );
  app.post(
    '/minions',
    answering(async (request, reply) => {
      const jobs = await asUser(request, () =>
        readLowstates(request).map((job) => job.copy().set('client', 'local_async')),
      );
      const jids = jobs.flatMap((job) => textAt(job as Dict, 'jid') ?? []);
      reply.status(202);
      return {
        return: jobs,
        _links: { jobs: jids.map((jid) => ({ href: `${api.settings.rootPrefix}/jobs/${jid}` })) },
      };
    }),
  );
  app.get(
    '/jobs/:id?',
    answering(async (request) => {
      const jid = idOf(request);
      const info = await one(request, { client: 'runner', fun: jid ? 'jobs.list_job' : 'jobs.list_jobs', jid });
      if (!jid) return { return: [info] };
      const results = [...((info instanceof Dict && dictAt(info, 'Result')) || [])];
      return {
        info: [info],
        return: [new Dict(results.map(([id, result]) => [id, (result as Dict).get('return') ?? null]))],
      };
    }),
  );
};
