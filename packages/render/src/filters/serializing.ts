import { type Callable, define, Markup, TemplateModule } from '@brine/jinja';
import { Dict, dict, dumpJson, parseJson, prettyRepr, truthy, type Value } from '@brine/values';
import { dumpYamlForFilter, loadYaml, yamlDoubleQuote, yamlEncode, yamlSingleQuote } from '@brine/yaml';
import { jsonOptionsFrom } from '../serializers/json.ts';
import { parsingRendered } from '../source.ts';
import { mapping, passingUndefined, text } from './arguments.ts';
import { toXml } from './xml.ts';

export function serializingFilters(): Callable[] {
  return [
    define('yaml_dquote', ['text'], yamlDoubleQuote),
    define('yaml_squote', ['text'], yamlSingleQuote),
    define('yaml_encode', ['data'], yamlEncode),
    ...[...dumpers(), ...loaders()].map(passingUndefined),
  ];
}

function dumpers(): Callable[] {
  return [
    define('yaml', ['value', ['flow_style', true]], toYaml),
    define('dict_to_sls_yaml_params', ['value', ['flow_style', false]], (value, flowStyle) =>
      toYaml(
        Array.from(mapping(value), (entry) => new Dict([entry])),
        flowStyle,
      ),
    ),
    define('json', ['value', ['sort_keys', true], ['indent', null]], (value, sortKeys, indent) => {
      return new Markup(dumpJson(value, jsonOptionsFrom(dict({ sort_keys: sortKeys, indent }))));
    }),
    define('tojson', ['val', ['indent', null], '**options'], (value, indent, options) => {
      const json = dumpJson(value, jsonOptionsFrom(dict({ ensure_ascii: true, indent }).update(options)));
      return json.replace(/[<>&']/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
    }),
    define('python', ['value'], (value) => new Markup(prettyRepr(value))),
    define('xml', ['value'], (value) => new Markup(toXml(value))),
  ];
}

function toYaml(value: Value, flowStyle: Value): Markup {
  return new Markup(dumpYamlForFilter(value, flowStyle === null ? null : truthy(flowStyle)));
}

function loaders(): Callable[] {
  return [
    loader('load_yaml', loadYaml),
    loader('load_json', parseJson),
    define('load_text', ['value'], (value) => (value instanceof TemplateModule ? value.rendering.text : value)),
  ];
}

function loader(name: string, parse: (source: string, file: string) => Value): Callable {
  return define(name, ['value'], (value) => {
    if (!(value instanceof TemplateModule)) return parse(text(value), `<text given to ${name}>`);
    const { rendering, file } = value;
    return parsingRendered(
      rendering.text,
      (offset, reason) => rendering.errorAt(offset, reason),
      () => parse(rendering.text, file),
    );
  });
}
