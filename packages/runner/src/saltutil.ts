import { localFileClient } from '@brine/fileserver';
import { CommandError, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

/** In the order of `sync_all`'s answer. */
const KINDS = `clouds modules states grains renderers returners output proxymodules runners wheel engines thorium queues
  pillar utils sdb cache fileserver tops tokens serializers executors wrapper roster`.split(/\s+/);

/** Where the folder is not named after the kind. */
const FOLDERS = new Map([['proxymodules', '_proxy']]);

const params = {
  saltenv: param.texts('base'),
  extmod_whitelist: param.value(null),
  extmod_blacklist: param.value(null),
};

/** With no extensions in the tree there is nothing to sync, and an orchestration that starts with a sync can go on. */
function sync({ opts }: RunnerContext, kind: string, saltenvs: string[]): string[] {
  const files = localFileClient(opts);
  const folder = FOLDERS.get(kind) ?? `_${kind}`;
  const [found] = saltenvs
    .flatMap((names) => names.split(','))
    .flatMap((saltenv) => files.listFiles(saltenv, folder))
    .filter((path) => path.startsWith(`${folder}/`) && /\.(pyx?|so|zip)$/.test(path));
  if (found) throw new CommandError(`Cannot sync salt://${found}: Brine does not load Python extensions`);
  return [];
}

const syncAll = defineRunner({
  name: 'saltutil.sync_all',
  doc: 'Checks the state tree for Python extensions of any kind. It fails if there is one, since Brine cannot load it.',
  params,
  run: (context, { saltenv }) => new Dict(KINDS.map((kind) => [kind, sync(context, kind, saltenv)])),
});

export const saltutilRunners = [
  syncAll,
  ...KINDS.map((kind) =>
    defineRunner({
      name: `saltutil.sync_${kind === 'tokens' ? 'eauth_tokens' : kind}`,
      doc: `As \`saltutil.sync_all\`, for ${kind} only.`,
      params,
      run: (context, { saltenv }) => sync(context, kind, saltenv),
    }),
  ),
];
