import { field, functionOf } from '../high.ts';
import type { Program } from './compile.ts';
import { kindsIn, type Step } from './step.ts';

const escaped = (text: string): string => text.replace(/["\\]/g, '\\$&');

function nodeOf({ tag, isForecast }: Step): string {
  return `"${escaped(tag)}${isForecast ? '_|-__prereq_test__' : ''}"`;
}

function labelOf({ low }: Step): string {
  const [id, name] = [field(low, '__id__'), field(low, 'name')];
  return [functionOf(low), id, ...(name === id ? [] : [`(${name})`])].map(escaped).join('\\n');
}

/** The requisite graph, in Graphviz's language. */
export function toDot({ declared }: Program): string {
  const nodes = declared.map((step) => `  ${nodeOf(step)} [label="${labelOf(step)}"];`);
  const edges = declared.flatMap((step) =>
    step.neededBy.flatMap((later) =>
      kindsIn(later.needs.get(step) ?? 0).map((kind) => `  ${nodeOf(step)} -> ${nodeOf(later)} [label="${kind}"];`),
    ),
  );
  return ['digraph G {', ...nodes, ...edges, '}'].join('\n');
}
