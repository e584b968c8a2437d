// @ts-check
const { CommandError, defineFunction, param, readTextIfExists } = require('brine-salt/plugin');

exports.current = defineFunction({
  name: 'release.current',
  doc: 'Gives the version that is deployed in a folder, and the host that it is on.',
  params: { folder: param.text(), required: param.flag(false) },
  run(context, { folder, required }) {
    const version = readTextIfExists(`${folder}/VERSION`)?.trim() ?? null;
    if (version === null && required) throw new CommandError(`Nothing is deployed in ${folder}`);
    return { version, host: context.grains.get('id') };
  },
});
