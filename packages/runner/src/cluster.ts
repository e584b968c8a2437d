import { InvocationError, param } from '@brine/plugin';
import { isCluster } from '@brine/store';
import { defineRunner } from './context.ts';

const forget = defineRunner({
  name: 'cluster.forget',
  doc: 'Takes a master that has died off the list of members, for good or until it starts again. One that is up is refused.',
  params: { id: param.text() },
  run({ opts, ask }, { id }) {
    if (!isCluster(opts)) throw new InvocationError("This master is in no cluster: it has no 'cluster_id'");
    return ask('cluster.forget', id);
  },
});

export const clusterRunners = [forget];
