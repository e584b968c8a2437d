// @ts-check
const { defineState, Dict, param, succeeded, textAt, writeFileAtomic } = require('brine-salt/plugin');

exports.deployed = defineState({
  name: 'release.deployed',
  doc: 'Records a version in a folder.',
  params: { name: param.text(), version: param.text() },
  // A plan only looks. Under test=True, `apply` is never called.
  plan(context, { name, version }) {
    const current = context.call('release.current', [name]);
    const old = (current instanceof Dict && textAt(current, 'version')) || null;
    if (old === version) return succeeded(`${version} is deployed`);
    const changes = { old, new: version };
    return {
      comment: `${version} would be deployed`,
      changes,
      apply() {
        writeFileAtomic(`${name}/VERSION`, `${version}\n`);
        return succeeded(`Deployed ${version}`, changes);
      },
    };
  },
});
