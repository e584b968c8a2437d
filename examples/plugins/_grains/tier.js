// @ts-check
const { defineFunction, textAt } = require('brine-salt/plugin');

exports.tier = defineFunction({
  name: 'tier.grains',
  doc: 'Takes the tier from the id: web1 is in the tier web.',
  params: {},
  run: ({ grains }) => ({ tier: textAt(grains, 'id')?.replace(/\d+$/, '') }),
});
