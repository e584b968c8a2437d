import { localFileClient, syncExtensions } from '@brine/fileserver';
import { type Args, param } from '@brine/plugin';
import { warnOfUnloaded } from '@brine/python';
import { Dict, type Value } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

/** In the order of `sync_all`'s answer. */
const KINDS = `clouds modules states grains renderers returners output proxymodules runners wheel engines thorium queues
  pillar utils sdb cache fileserver tops tokens serializers executors wrapper roster`.split(/\s+/);

const params = {
  saltenv: param.texts('base'),
  extmod_whitelist: param.value(null),
  extmod_blacklist: param.value(null),
};

function sync({ opts, log }: RunnerContext, kinds: string[], { saltenv, ...lists }: Args<typeof params>): Dict {
  const folders = kinds.map((kind) => (kind === 'proxymodules' ? 'proxy' : kind));
  const saltenvs = saltenv.flatMap((names) => names.split(','));
  const copied = syncExtensions(localFileClient(opts), opts, folders, { ...lists, saltenvs }).map(
    (each) => each.copied,
  );
  warnOfUnloaded(copied.flat(), log);
  return new Dict(kinds.map((kind, index) => [kind, copied[index] as Value]));
}

const syncAll = defineRunner({
  name: 'saltutil.sync_all',
  doc: "Copies every kind of extension from the state tree to the master's `extension_modules`, and lists what is new.",
  params,
  run: (context, args) => sync(context, KINDS, args),
});

export const saltutilRunners = [
  syncAll,
  ...KINDS.map((kind) =>
    defineRunner({
      name: `saltutil.sync_${kind === 'tokens' ? 'eauth_tokens' : kind}`,
      doc: `As \`saltutil.sync_all\`, for ${kind} only.`,
      params,
      run: (context, args) => sync(context, [kind], args).get(kind) ?? [],
    }),
  ),
];
