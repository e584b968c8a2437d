import { constants } from 'node:fs';
import { join } from 'node:path';
import { hashFile, listSls } from '@brine/fileserver';
import { statIfExists } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { compareText, Dict, textAt } from '@brine/values';
import { filesBelow } from './push.ts';
import { envOf, servedAt } from './sources.ts';

const listing = { saltenv: param.text(null), prefix: param.text('') };

export const envs = defineFunction({
  name: 'cp.envs',
  doc: "Lists the file server's environments.",
  params: {},
  run: ({ files }) => files.environments(),
});

export const listMaster = defineFunction({
  name: 'cp.list_master',
  doc: "Lists the file server's files in an environment, or those whose paths start with `prefix`.",
  params: listing,
  run: (context, { saltenv, prefix }) => context.files.listFiles(envOf(context, saltenv), prefix),
});

export const listMasterDirs = defineFunction({
  name: 'cp.list_master_dirs',
  doc: "Lists the file server's folders in an environment, or those whose paths start with `prefix`.",
  params: listing,
  run: (context, { saltenv, prefix }) => context.files.listDirs(envOf(context, saltenv), prefix),
});

export const listMasterSymlinks = defineFunction({
  name: 'cp.list_master_symlinks',
  doc: "Gives the file server's symlinks in an environment, each with its target.",
  params: listing,
  run: (context, { saltenv, prefix }) => new Dict(context.files.listSymlinks(envOf(context, saltenv), prefix)),
});

export const listStates = defineFunction({
  name: 'cp.list_states',
  doc: 'Lists the SLS names of an environment.',
  params: { saltenv: param.text(null) },
  run: (context, { saltenv }) => listSls(context.files, envOf(context, saltenv)),
});

export const listMinion = defineFunction({
  name: 'cp.list_minion',
  doc: "Lists the files in the minion's cache: those of one environment, and those from `cp.cache_local_file`.",
  params: { saltenv: param.text(null) },
  run(context, { saltenv }) {
    const cachedir = textAt(context.opts, 'cachedir') ?? '';
    const areas = [join('files', envOf(context, saltenv)), 'localfiles'];
    return areas.flatMap((area) => filesBelow(join(cachedir, area))).sort(compareText);
  },
});

export const hash = defineFunction({
  name: 'cp.hash_file',
  doc: 'Gives `hsum` and `hash_type` for a `salt://` file or a local one, or empty text if there is no such file.',
  params: { path: param.text(), saltenv: param.text(null) },
  run(context, { path, saltenv }) {
    const served = servedAt(context, path, saltenv);
    if (served) {
      const file = context.files.describe(served.path, served.saltenv);
      return file ? { hash_type: file.hashType, hsum: file.hash } : '';
    }
    const hashType = textAt(context.opts, 'hash_type') ?? 'sha256';
    return statIfExists(path)?.isFile() ? { hsum: hashFile(path, hashType), hash_type: hashType } : '';
  },
});

export const statFile = defineFunction({
  name: 'cp.stat_file',
  doc: 'Gives the permissions of a `salt://` file or a local one as text such as `0644`, or its whole numeric mode if `octal` is off. Gives None if there is no such file.',
  params: { path: param.text(), saltenv: param.text(null), octal: param.flag(true) },
  run(context, { path, saltenv, octal }) {
    const served = servedAt(context, path, saltenv);
    const local = served ? undefined : statIfExists(path);
    const file = served ? context.files.describe(served.path, served.saltenv) : local?.isFile() ? local : undefined;
    if (file?.mode === undefined) return null;
    const mode = constants.S_IFREG | file.mode;
    return octal ? mode.toString(8).slice(-4) : mode;
  },
});
