import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import { dict, SourceError } from '@brine/values';
import { afterAll } from 'vitest';

/** A masterless minion over a state tree, with just these grains and this pillar. Each call gives a new job. */
export function minionWith({ files = {}, grains = {}, pillar = {} }) {
  const root = mkdtempSync(join(tmpdir(), 'brine-render-'));
  afterAll(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, 'states', name)), { recursive: true });
    writeFileSync(join(root, 'states', name), content);
  }
  const roots = { file_roots: { base: [join(root, 'states')] }, pillar_roots: { base: [join(root, 'pillar')] } };
  writeFileSync(join(root, 'minion'), JSON.stringify({ id: 'minion', root_dir: root, ...roots }));
  const minion = openLocalMinion({ opts: loadMinionConfig({ configDir: root }).opts, log: new Logger(() => {}) });
  return (options = {}) => {
    const context = minion.context();
    return context.derive({
      opts: context.opts.copy().update(dict(options)),
      grains: dict(grains),
      pillar: dict(pillar),
    });
  };
}

export function faultOf(action): SourceError {
  try {
    action();
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
  throw new Error('It was rendered without an error');
}
