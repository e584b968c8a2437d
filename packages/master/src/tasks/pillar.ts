import type { PillarQuestion } from '@brine/plugin';
import { compileOwnPillar, type Tasks } from '@brine/runtime';
import { externalTops } from '@brine/state';
import { type Dict, deepCopy, dictAt, textAt, textsAt, truthy } from '@brine/values';

/** What the master's pillar workers do. */
export const pillarTasks: Tasks = {
  tops: (id, { setup }) => externalTops(setup as Dict, id as string),
  pillar(argument, { setup, log, call }) {
    const [id, load] = argument as [string, Dict];
    // A template can change `opts`, and must not reach the next minion's compilation.
    const opts = deepCopy(setup as Dict).set('id', id);
    const request = {
      saltenv: textAt(load, 'saltenv'),
      pillarenv: textAt(load, 'pillarenv'),
      override: dictAt(load, 'pillar_override'),
      ext: dictAt(load, 'ext'),
      explain: questionIn(load),
      extraMinionData: dictAt(load, 'extra_minion_data'),
    };
    return compileOwnPillar({ opts, grains: load.get('grains') as Dict }, request, log, (...question) =>
      call('ask', question),
    );
  },
};

function questionIn(load: Dict): PillarQuestion | undefined {
  const asked = dictAt(load, 'explain');
  if (!asked) return undefined;
  const [key = '', delimiter] = [textAt(asked, 'key'), textAt(asked, 'delimiter') || ':'];
  const secretPaths = textsAt(asked, 'secret_pillar');
  return { key, delimiter, unmask: truthy(asked.get('unmask')), secretPaths, isRemote: true };
}
