import { collectGrains } from '@brine/grains';
import { Registry } from '@brine/plugin';
import { type KeywordsOf, renderBatch } from '@brine/reactor';
import { type AnyRunner, runners, wheelFunctions } from '@brine/runner';
import { localJob, openJob, type Tasks } from '@brine/runtime';
import { Dict, type Value } from '@brine/values';

let registries: Record<'runner' | 'wheel', Registry<AnyRunner>> | undefined;
let grains: Dict | undefined;

const keywordsOf: KeywordsOf = (kind, fun) => {
  registries ??= { runner: new Registry(runners), wheel: new Registry(wheelFunctions) };
  return Object.keys(registries[kind].get(fun)?.params ?? {});
};

/** What a reactor's workers do, on a master or a minion. As in Salt, templates get local files and no pillar. */
export const reactorTasks: Tasks = {
  render(_, daemon) {
    const opts = (daemon.setup as Dict).copy().set('file_client', 'local');
    grains ??= collectGrains(opts, daemon.log);
    const ask = (service: string, argument: Value): Value => daemon.call('ask', [service, argument]);
    const context = openJob({ opts, grains, pillar: new Dict() }, localJob({}), daemon.log, { ask });
    return renderBatch(context, keywordsOf, daemon);
  },
};
