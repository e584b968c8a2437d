import { Dict, parseJson, truthy, type Value } from '@brine/values';
import { loadYamlWithPositions } from '@brine/yaml';
import { parseToml } from './serializers/toml.ts';
import { offsetsIn, parsingRendered } from './source.ts';
import { type Stage, textInput } from './stage.ts';

export const yamlStage: Stage = (input, task) => {
  const text = textInput(input, task, 'yaml');
  const { errorAt } = input;
  const loaded = parsingRendered(text, errorAt, () => loadYamlWithPositions(text, task.file));
  const data = truthy(loaded.data) ? loaded.data : new Dict();
  markOrdered(data);
  const offsetOf = offsetsIn(text);
  return {
    data,
    locate(container, key) {
      const position = loaded.locate(container as Value, key);
      return position && errorAt ? errorAt(offsetOf(position), '').position : position;
    },
  };
};

/** The loader bounds the size of a document with its aliases expanded, so this walk is bounded too. */
function markOrdered(value: Value): void {
  if (Array.isArray(value)) {
    for (const item of value) markOrdered(item);
  } else if (value instanceof Dict && !value.ordered) {
    value.ordered = true;
    value.each(markOrdered);
  }
}

export const jsonStage: Stage = (input, task) => {
  // Blanking the `#!` line keeps every offset in place.
  const text = textInput(input, task, 'json').replace(/^#!.*/, (line) => ' '.repeat(line.length));
  if (text.trim() === '') return { data: new Dict() };
  return { data: parsingRendered(text, input.errorAt, () => parseJson(text, task.file)) };
};

export const tomlStage: Stage = (input, task) => {
  const text = textInput(input, task, 'toml');
  return { data: parsingRendered(text, input.errorAt, () => parseToml(text, task.file)) };
};

export const textStage: Stage = (input, task) => ({ ...input, data: textInput(input, task, 'text') });
