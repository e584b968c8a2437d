import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { statIfExists, writeFileAtomic } from '@brine/host';
import { CommandError, param } from '@brine/plugin';
import { compareText, Dict, dict, dictAt, dumpJson, parseJson, repr } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { defineRunner } from '../context.ts';
import { knownMinions } from '../minions.ts';
import type { Minion } from './site.ts';

/** One minion for each `ID.json`, `ID.yaml` or `ID.yml` of a folder. */
export function readGrainsFolder(folder: string): Minion[] {
  if (!statIfExists(folder)?.isDirectory()) throw new CommandError(`${folder} is not a folder`);
  const minions = new Map<string, Minion>();
  for (const name of readdirSync(folder).sort(compareText)) {
    const [, id, ending] = /^([^.].*)\.(json|ya?ml)$/is.exec(name) ?? [];
    if (id === undefined) continue;
    const path = join(folder, name);
    const bytes = readFileSync(path);
    // PowerShell writes UTF-16.
    const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
    const data = ending?.toLowerCase() === 'json' ? parseJson(text, path) : loadYaml(text, path);
    if (!(data instanceof Dict)) throw new CommandError(`${path}:1: grains must be a mapping`);
    if (minions.has(id)) throw new CommandError(`${path}: ${folder} has another file for ${id}`);
    // As `salt` and `salt-call` print them.
    const grains = (data.size === 1 && (dictAt(data, id) ?? dictAt(data, 'local'))) || data;
    minions.set(id, { id, grains: grains.set('id', id) });
  }
  if (minions.size === 0) throw new CommandError(`${folder} holds no file of grains, such as web1.json or web1.yaml`);
  return [...minions.values()];
}

export const exportGrains = defineRunner({
  name: 'cache.export_grains',
  doc: 'Writes the cached grains of each minion of a target to `ID.json` in a folder, for `state.check grains=FOLDER`. Other files there are left alone.',
  params: { folder: param.text(), tgt: param.value('*'), tgt_type: param.text('glob') },
  run(context, { folder, tgt, tgt_type }) {
    const minions = knownMinions(context, tgt, tgt_type);
    const cached = minions.filter(({ grains }) => grains.size > 0);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const { id, grains } of cached) {
      const text = `${dumpJson(grains, { indent: 2, ensureAscii: false, default: repr })}\n`;
      writeFileAtomic(join(folder, `${id}.json`), text, { mode: 0o600, durable: false });
    }
    const without_grains = minions.filter(({ grains }) => grains.size === 0).map(({ id }) => id);
    return dict({ folder: resolve(folder), exported: cached.length, without_grains });
  },
});
