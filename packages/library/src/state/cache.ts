import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists } from '@brine/host';
import { defineFunction } from '@brine/plugin';
import { textAt } from '@brine/values';

export const clearCache = defineFunction({
  name: 'state.clear_cache',
  doc: 'Removes and lists the compiled states that Salt has left in `cachedir`. Brine compiles afresh for every run.',
  params: {},
  run({ opts }) {
    const folder = textAt(opts, 'cachedir') ?? '';
    const names = listDirIfExists(folder).filter((name) => name.endsWith('.cache.p'));
    for (const name of names) rmSync(join(folder, name), { force: true });
    return names;
  },
});
