import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type SyncRequest, syncExtensions } from '@brine/fileserver';
import { listDirIfExists, statIfExists } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { warnOfUnloaded } from '@brine/python';
import { Problems, selectByTop, withMasterOptions } from '@brine/state';
import { Dict, textAt, type Value } from '@brine/values';

/** In the order of `sync_all`'s answer. */
export const KINDS =
  `tops clouds beacons modules states sdb grains renderers returners output utils log_handlers executors
  proxymodules engines thorium serializers matchers resources pillar wrapper`.split(/\s+/);
/** A minion with a master has no use for these. */
const MASTERLESS_KINDS = ['tops', 'pillar', 'wrapper'];

const params = {
  saltenv: param.texts(null),
  refresh: param.flag(true),
  extmod_whitelist: param.value(null),
  extmod_blacklist: param.value(null),
};
const clean_pillar_cache = param.flag(false);

interface Outcome {
  /** What was copied, by kind. */
  readonly copied: Dict;
  readonly changed: readonly string[];
}

function kindsFor({ opts }: Context): string[] {
  return KINDS.filter((kind) => opts.get('file_client') === 'local' || !MASTERLESS_KINDS.includes(kind));
}

function sync(context: Context, kinds: readonly string[], request: SyncRequest): Outcome {
  const folders = kinds.map((kind) => (kind === 'proxymodules' ? 'proxy' : kind));
  const results = syncExtensions(context.files, context.opts, folders, request);
  const changed = kinds.filter((_kind, index) => results[index]?.changed);
  const copied = results.map((result) => result.copied);
  warnOfUnloaded(copied.flat(), context.log);
  if (changed.length > 0) {
    context.extensions.reload();
    // This is also how the daemon hears that its extensions have changed.
    context.minion.refreshGrains();
  }
  return { copied: new Dict(kinds.map((kind, index) => [kind, copied[index] as Value])), changed };
}

/** Syncs the environments that the top file has chosen. True if grains or pillar may be different now. */
export function syncBeforeHighstate(context: Context, saltenvs: readonly string[]): boolean {
  if (context.opts.get('autoload_dynamic_modules') === false) return false;
  const { changed } = sync(context, kindsFor(context), { saltenvs, extmod_whitelist: null, extmod_blacklist: null });
  return changed.includes('grains') || changed.includes('pillar');
}

function environments(context: Context, given: string[] | null): string[] {
  if (given) return given.flatMap((names) => names.split(','));
  const problems = new Problems();
  const selection = selectByTop(context.derive({ opts: withMasterOptions(context) }), problems);
  if (problems.any) throw new CommandError(`Unable to render top file(s): ${problems.messages.join('\n')}`);
  return selection.size > 0 ? [...selection.keys()] : ['base'];
}

const syncAll = defineFunction({
  name: 'saltutil.sync_all',
  doc: 'Fetches every kind of extension from the environments that the top file assigns, and lists what is new. It then compiles pillar again, unless `refresh` is False.',
  params: { ...params, clean_pillar_cache },
  run(context, { saltenv, refresh, ...lists }) {
    const { copied } = sync(context, kindsFor(context), { ...lists, saltenvs: environments(context, saltenv) });
    if (refresh) context.minion.refreshPillar();
    return copied;
  },
});

function syncOf(kind: string) {
  const affectsPillar = kind === 'grains' || kind === 'pillar';
  const { refresh: _, ...withoutRefresh } = params;
  return defineFunction({
    name: `saltutil.sync_${kind}`,
    aliases: kind === 'output' ? ['saltutil.sync_outputters'] : [],
    doc: `As \`saltutil.sync_all\`, for ${kind} only.`,
    params: (kind === 'sdb' ? withoutRefresh : affectsPillar ? syncAll.params : params) as typeof params,
    run(context, { saltenv, refresh, ...lists }) {
      if (!kindsFor(context).includes(kind)) {
        throw new CommandError(
          `${kind[0]?.toUpperCase()}${kind.slice(1)} modules can only be synced to masterless minions`,
        );
      }
      const { copied } = sync(context, [kind], { ...lists, saltenvs: environments(context, saltenv) });
      if (refresh && affectsPillar) context.minion.refreshPillar();
      return copied.get(kind) ?? [];
    },
  });
}

const listExtmods = defineFunction({
  name: 'saltutil.list_extmods',
  doc: 'Lists the extensions that have been synced, by kind.',
  params: {},
  run({ opts }) {
    const root = textAt(opts, 'extension_modules') ?? '';
    const namesIn = (folder: string): string[] =>
      readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((path) => statIfExists(join(folder, path))?.isFile())
        .map((path) => basename(path).split('.')[0] as string);
    const kinds = listDirIfExists(root).map((kind) => [kind, [...new Set(namesIn(join(root, kind)))].sort()] as const);
    return new Dict(kinds.filter(([, names]) => names.length > 0));
  },
});

export const syncFunctions = [syncAll, ...KINDS.map(syncOf), listExtmods];
