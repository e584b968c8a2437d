// @ts-check
const { defineRunner, param } = require('brine-salt/plugin');

exports.survey = defineRunner({
  name: 'release.survey',
  doc: 'Asks a tier what it has deployed.',
  params: { tier: param.text(), folder: param.text() },
  run({ publisher }, { tier, folder }) {
    const job = { tgt: `tier:${tier}`, tgtType: 'grain', fun: 'release.current', arg: [folder] };
    const { returns, silent } = publisher.run(job);
    return { deployed: returns, silent };
  },
});
