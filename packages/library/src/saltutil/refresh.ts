import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ALL_MASTERS, CommandError, defineFunction, param } from '@brine/plugin';
import { textAt } from '@brine/values';

const refreshPillar = defineFunction({
  name: 'saltutil.refresh_pillar',
  aliases: ['saltutil.pillar_refresh'],
  doc: 'Compiles pillar again, for later jobs and for targeting. It always waits, and there is no cache to clean.',
  params: { wait: param.flag(false), timeout: param.number(30), clean_cache: param.flag(true) },
  run(context) {
    context.minion.refreshPillar();
    return true;
  },
});

const refreshGrains = defineFunction({
  name: 'saltutil.refresh_grains',
  doc: 'Collects grains again, and then compiles pillar unless `refresh_pillar` is False.',
  params: { refresh_pillar: param.flag(true), clean_pillar_cache: param.flag(false) },
  run(context, { refresh_pillar }) {
    context.minion.refreshGrains();
    if (refresh_pillar) context.minion.refreshPillar();
    return true;
  },
});

const refreshModules = defineFunction({
  name: 'saltutil.refresh_modules',
  doc: 'Loads extensions and collects grains again. Whether a function can work on this host is decided at each call.',
  params: { async: param.flag(true) },
  run(context) {
    context.extensions.reload();
    context.minion.refreshGrains();
    return true;
  },
});

const clearCache = defineFunction({
  name: 'saltutil.clear_cache',
  doc: 'Removes the files that this minion has cached from the master and from URLs.',
  params: { days: param.unsupported(-1, 'the cache is cleared whole') },
  run({ opts }) {
    for (const folder of ['files', 'extrn_files', 'localfiles']) {
      rmSync(join(textAt(opts, 'cachedir') ?? '', folder), { recursive: true, force: true });
    }
    return true;
  },
});

const revokeAuth = defineFunction({
  name: 'saltutil.revoke_auth',
  doc: "Asks the master to delete this minion's key. No return can follow, unless the key is accepted again.",
  params: { preserve_minion_cache: param.unsupported(false, "set preserve_minion_cache in the master's config") },
  run({ master, opts }) {
    if (!master) throw new CommandError('This minion has no master');
    return (
      master.request('revoke_auth', undefined, opts.get('__cli') === 'salt-call' ? ALL_MASTERS : undefined) === true
    );
  },
});

const regenKeys = defineFunction({
  name: 'saltutil.regen_keys',
  doc: "Deletes this minion's key pair, and its copy of the master's key. It makes a new pair when it next signs in.",
  params: {},
  run({ opts }) {
    const folder = textAt(opts, 'pki_dir') ?? '';
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (!entry.isDirectory()) rmSync(join(folder, entry.name));
    }
    return null;
  },
});

export const refreshFunctions = [refreshPillar, refreshGrains, refreshModules, clearCache, revokeAuth, regenKeys];
