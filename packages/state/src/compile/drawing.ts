import { type Dict, dict } from '@brine/values';
import { field, functionOf } from '../high.ts';
import type { Program } from './compile.ts';
import { kindsIn, type Step } from './step.ts';

/** Hides secrets in the names of states. */
type Mask = (text: string) => string;

interface Edge {
  readonly from: Step;
  readonly to: Step;
  readonly requisite: string;
}

function edgesOf({ declared }: Program): Edge[] {
  return declared.flatMap((from) =>
    from.neededBy.flatMap((to) => kindsIn(to.needs.get(from) ?? 0).map((requisite) => ({ from, to, requisite }))),
  );
}

function labelOf({ low }: Step, mask: Mask): string[] {
  const [id, name] = [field(low, '__id__'), field(low, 'name')];
  return [functionOf(low), mask(id), ...(name === id ? [] : [`(${mask(name)})`])];
}

const numbered = ({ declared }: Program): Map<Step, number> => new Map(declared.map((step, index) => [step, index]));

function toDot(program: Program, mask: Mask): string {
  const escaped = (text: string): string => text.replace(/["\\]/g, '\\$&');
  const [nodes, taken] = [new Map<Step, string>(), new Set<string>()];
  for (const [step, index] of numbered(program)) {
    const key = `${escaped(mask(step.tag))}${step.isForecast ? '_|-__prereq_test__' : ''}`;
    // Masking can make two keys alike.
    nodes.set(step, `"${taken.has(key) ? `${key}_|-${index}` : key}"`);
    taken.add(key);
  }
  return [
    'digraph G {',
    ...[...nodes].map(([step, node]) => `  ${node} [label="${labelOf(step, mask).map(escaped).join('\\n')}"];`),
    ...edgesOf(program).map(
      ({ from, to, requisite }) => `  ${nodes.get(from)} -> ${nodes.get(to)} [label="${requisite}"];`,
    ),
    '}',
  ].join('\n');
}

function toMermaid(program: Program, mask: Mask): string {
  // A label is Markdown and HTML, so all but plain characters become entity codes.
  const escaped = (text: string): string =>
    text.replace(/[^\p{L}\p{N} ./(),=-]/gu, (char) => `#${char.codePointAt(0)};`);
  const numbers = numbered(program);
  const label = (step: Step): string =>
    [...labelOf(step, mask), ...(step.isForecast ? ['dry run'] : [])].map(escaped).join('<br>');
  return [
    'flowchart TD',
    ...[...numbers].map(([step, number]) => `  s${number}["${label(step)}"]`),
    ...edgesOf(program).map(
      ({ from, to, requisite }) => `  s${numbers.get(from)} -->|${requisite}| s${numbers.get(to)}`,
    ),
  ].join('\n');
}

function toData(program: Program, mask: Mask): Dict {
  const numbers = numbered(program);
  const states = program.declared.map(({ low, isForecast }) => ({
    id: mask(field(low, '__id__')),
    function: functionOf(low),
    name: mask(field(low, 'name')),
    sls: field(low, '__sls__'),
    dry_run: isForecast,
  }));
  const requisites = edgesOf(program).map(({ from, to, requisite }) => ({
    from: numbers.get(from),
    to: numbers.get(to),
    requisite,
  }));
  return dict({ states, requisites });
}

/** The ways to write the requisite graph. */
export const GRAPH_FORMATS = new Map<string, (program: Program, mask: Mask) => string | Dict>([
  ['dot', toDot],
  ['mermaid', toMermaid],
  ['data', toData],
]);

/** Each requisite of a run as `[earlier, later, kind]`, with states as their places in `results`. */
export function requisitesOfRun({ declared }: Program, results: Dict): [number, number, string][] {
  const places = new Map(results.keys().map((tag, place) => [tag, place]));
  const found: [number, number, string][] = [];
  for (const later of declared) {
    const to = later.isForecast ? undefined : places.get(later.tag);
    for (const [earlier, kinds] of to === undefined ? [] : later.needs) {
      // A `prereq` shows as the `require` that puts its state before the target.
      const from = earlier.isForecast ? undefined : places.get(earlier.tag);
      if (from !== undefined) found.push([from, to as number, kindsIn(kinds).join(' ')]);
    }
  }
  return found;
}
