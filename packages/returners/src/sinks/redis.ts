import { Dict, numberAt, parseJson, str, textAt } from '@brine/values';
import { createClient } from '@redis/client';
import { type Origin, type Sink, textOf, toJson } from './sink.ts';
import { functionName } from './sql.ts';

export async function openRedis(settings: Dict, { keepSeconds }: Origin): Promise<Sink> {
  const path = textAt(settings, 'unix_socket_path');
  const address = path ? { path } : { host: textOf(settings, 'host'), port: numberAt(settings, 'port') ?? 0 };
  const client = createClient({
    socket: { ...address, tls: false, reconnectStrategy: false },
    database: Number(textOf(settings, 'db')),
    ...(settings.has('password') && { password: textOf(settings, 'password') }),
  });
  // The command that is running, or the next, fails with the same error.
  client.on('error', () => undefined);
  await client.connect();
  const seconds = Math.ceil(keepSeconds);
  const expiry = seconds > 0 ? ['EX', `${seconds}`] : [];
  const fetch = async (key: string, field: string) => parseJson((await client.hGet(key, field)) ?? 'null');
  return {
    takesBatches: true,
    async write(items) {
      const commands = client.multi();
      for (const { kind, data } of items) {
        const [jid, id] = [textOf(data, 'jid'), textOf(data, 'id')];
        if (kind === 'load') commands.addCommand(['SET', `load:${jid}`, toJson(data), 'NX', ...expiry]);
        else {
          commands.hSet(`ret:${jid}`, id, toJson(data)).sAdd('minions', id);
          commands.addCommand(['SET', `${id}:${functionName(data.get('fun'))}`, jid, ...expiry]);
          if (seconds > 0) commands.expire(`ret:${jid}`, seconds);
        }
      }
      await commands.exec();
    },
    reader: {
      get_minions: async () => (await client.sMembers('minions')).sort(),
      get_load: async (jid) => parseJson((await client.get(`load:${jid}`)) ?? '{}') as Dict,
      async get_jid(jid) {
        return new Dict(Object.entries(await client.hGetAll(`ret:${jid}`)).map(([id, text]) => [id, parseJson(text)]));
      },
      async get_fun(fun) {
        const latest = new Dict();
        for (const id of await client.sMembers('minions')) {
          const result = await fetch(`ret:${await client.get(`${id}:${fun}`)}`, id);
          if (result !== null) latest.set(id, result);
        }
        return latest;
      },
      async get_jids() {
        const loads = new Dict();
        for await (const keys of client.scanIterator({ MATCH: 'load:*', COUNT: 1000 })) {
          for (const text of keys.length > 0 ? await client.mGet(keys) : []) {
            const load = parseJson(text ?? 'null');
            if (load instanceof Dict) loads.set(str(load.get('jid') ?? null), load);
          }
        }
        return loads;
      },
    },
    close: () => client.destroy(),
  };
}
