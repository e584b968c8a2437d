import { mkdirSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { loadMasterConfig } from '@brine/config';
import { readTextIfExists, unlessMissing, writeFileAtomic } from '@brine/host';
import { CommandError, param } from '@brine/plugin';
import { Dict, textAt, textsAt, type Value } from '@brine/values';
import { dumpYaml, loadYaml } from '@brine/yaml';
import { defineRunner, type RunnerContext } from '../context.ts';
import { confined } from './paths.ts';

function mainFile({ opts }: RunnerContext): string {
  return textAt(opts, 'conf_file') ?? '';
}

function writeYaml(path: string, data: Value): void {
  writeFileAtomic(unlessMissing(() => realpathSync(path)) ?? path, dumpYaml(data, { defaultFlowStyle: false }));
}

const values = defineRunner({
  name: 'config.values',
  doc: "Returns the master's configuration, as its files now have it.",
  params: {},
  run: (context) => loadMasterConfig({ configDir: dirname(mainFile(context)) }).opts,
});

const apply = defineRunner({
  name: 'config.apply',
  doc: "Sets one key in the master's main config file, which loses its comments. The master reads it when it next starts.",
  params: { key: param.text(), value: param.value() },
  run(context, { key, value }) {
    const path = mainFile(context);
    const settings = loadYaml(readTextIfExists(path) ?? '', path) ?? new Dict();
    if (!(settings instanceof Dict)) throw new CommandError(`${path} does not hold a dictionary`);
    writeYaml(path, settings.set(key, value));
    return null;
  },
});

const updateConfig = defineRunner({
  name: 'config.update_config',
  doc: 'Writes data as YAML to `master.d/NAME.conf`. The master reads it when it next starts.',
  params: { file_name: param.text(), yaml_contents: param.value() },
  run(context, { file_name, yaml_contents }) {
    const [pattern = 'master.d/*.conf'] = textsAt(context.opts, 'default_include');
    const folder = resolve(dirname(mainFile(context)), dirname(pattern));
    const path = confined(folder, `${file_name}.conf`);
    if (!path || dirname(path) !== folder) return 'Invalid path';
    mkdirSync(folder, { recursive: true, mode: 0o755 });
    writeYaml(path, yaml_contents);
    return `Wrote ${file_name}.conf`;
  },
});

export const configFunctions = [values, apply, updateConfig];
