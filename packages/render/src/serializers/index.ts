import { dumpYamlForSerializer, loadYamlForSerializer, yamlOptionsFrom } from '@brine/yaml';
import { configParserSerializer } from './configparser.ts';
import { jsonSerializer, pythonSerializer } from './json.ts';
import { keyValueSerializer } from './keyvalue.ts';
import { checkOptions, type Serializer } from './serializer.ts';
import { tomlSerializer } from './toml.ts';

const yamlSerializer: Serializer = {
  serialize: (value, options) => dumpYamlForSerializer(value, yamlOptionsFrom(options)),
  deserialize(text, options, file) {
    checkOptions('YAML', options, []);
    return loadYamlForSerializer(text, file);
  },
};

export const SERIALIZERS: ReadonlyMap<string, Serializer> = new Map([
  ['configparser', configParserSerializer],
  ['json', jsonSerializer],
  ['keyvalue', keyValueSerializer],
  ['python', pythonSerializer],
  ['toml', tomlSerializer],
  ['yaml', yamlSerializer],
]);
