import { generateJid } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { resultsSucceeded } from '@brine/state';
import { Dict, dict } from '@brine/values';

export const orchestrate = defineFunction({
  name: 'state.orchestrate',
  doc: 'Applies SLS on a masterless minion, and gives the result in the form of the runner of this name.',
  params: {
    mods: param.value(),
    saltenv: param.text('base'),
    test: param.value(null),
    exclude: param.value(null),
    pillar: param.value(null),
    pillarenv: param.text(null),
  },
  unavailable: ({ opts }) =>
    opts.get('file_client') === 'local' ? undefined : 'It needs --local. With a master, use salt-run.',
  run(context, args) {
    const results = context.call('state.sls', [], dict({ ...args, orchestration_jid: generateJid() }));
    const data = new Dict([[context.opts.get('id') ?? null, results]]);
    return { data, outputter: 'highstate', retcode: resultsSucceeded(results) ? 0 : 1 };
  },
});
