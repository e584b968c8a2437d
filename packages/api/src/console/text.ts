import { asJsonData } from '@brine/events';
import { Dict, str, type Value } from '@brine/values';
import { dumpYaml } from '@brine/yaml';

/** A page cannot show more than this of one result, and stay quick. */
const MAX_SHOWN = 200_000;

export function shortened(text: string, limit = MAX_SHOWN): string {
  return text.length > limit ? `${text.slice(0, limit)}… (${text.length - limit} more characters)` : text;
}

/** Text as it is, and structures as YAML. */
export function readable(value: Value, limit?: number): string {
  const data = asJsonData(value);
  const isStructure = data instanceof Dict || Array.isArray(data);
  const text = isStructure
    ? dumpYaml(data, { defaultFlowStyle: false, sortKeys: false, width: -1 }).trimEnd()
    : str(data);
  return shortened(text, limit);
}
