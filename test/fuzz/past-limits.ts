// Gives each parser one input just within a limit and one far past it, and prints what became of them.
import { compileTarget } from '@brine/match';
import { compileRegex, dict, parseJson, processorMs, unpack } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { render } from '../../packages/jinja/test/harness.ts';

const nested = (open: string, middle: string, close: string) => (depth: number) =>
  open.repeat(depth) + middle + close.repeat(depth);

function listOf(marker: number, count: number) {
  const bytes = Buffer.alloc(5 + count, marker);
  bytes.writeUInt32BE(count, bytes.writeUInt8(0xdd));
  return bytes;
}

const doubling = (levels: number) =>
  ['a0: &a0 [x]', ...Array.from({ length: levels }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)].join(
    '\n',
  );

const groups = (levels: number) =>
  dict(
    Object.fromEntries(
      Array.from({ length: 61 }, (_, at) => [`g${at}`, at < levels ? `N@g${at + 1} or N@g${at + 1}` : 'a']),
    ),
  );

const jinja = (template: string) => render({ template });

const LIMITS: Record<string, [within: number, past: number, attempt: (size: number) => unknown]> = {
  'msgpack nesting': [256, 1e6, (size) => unpack(Buffer.concat([Buffer.alloc(size, 0x91), Buffer.of(1)]))],
  'msgpack items': [1e6, 2e7, (size) => unpack(listOf(1, size))],
  'msgpack dictionaries': [1e5, 9e6, (size) => unpack(listOf(0x80, size))],
  'JSON nesting': [1000, 1e6, (size) => parseJson(nested('[', '', ']')(size))],
  'JSON digits': [4300, 1e7, (size) => parseJson('9'.repeat(size))],
  'YAML nesting': [490, 1e6, (size) => loadYaml(nested('[', '', ']')(size))],
  'YAML aliases': [12, 60, (size) => loadYaml(doubling(size))],
  'YAML digits': [4300, 1e6, (size) => loadYaml('9'.repeat(size))],
  'Jinja nesting': [50, 1e5, (size) => jinja(`{{ ${nested('(', '1', ')')(size)} }}`)],
  'Jinja calls': [240, 1e6, (size) => jinja(`{% macro f(n) %}{{ n and f(n - 1) }}{% endmacro %}{{ f(${size}) }}`)],
  'Jinja range': [1e5, 1e12, (size) => jinja(`{{ range(${size})|length }}`)],
  'Jinja text': [1e6, 1e12, (size) => jinja(`{{ 'a' * ${size} }}`)],
  'Jinja list': [1e6, 1e12, (size) => jinja(`{{ ([1] * ${size})|length }}`)],
  'Jinja integer': [1000, 1e12, (size) => jinja(`{{ 2 ** ${size} }}`)],
  'regex nesting': [190, 1e5, (size) => compileRegex(nested('(', 'a', ')')(size))],
  'regex size': [5000, 4e4, (size) => compileRegex('a'.repeat(size))],
  'target nesting': [200, 5000, (size) => compileTarget(nested('( ', 'a', ' )')(size), 'compound')],
  'target keys': [63, 1e6, (size) => compileTarget(`${'a:'.repeat(size)}b`, 'grain')],
  'target words': [8, 60, (size) => compileTarget('g0', 'nodegroup', { nodegroups: groups(size) })],
};

function outcomeOf(attempt: () => unknown) {
  try {
    attempt();
    return 'taken';
  } catch (error) {
    return (error.reason ?? error.message).slice(0, 100);
  }
}

for (const [name, [within, past, attempt]] of Object.entries(LIMITS)) {
  const before = outcomeOf(() => attempt(within));
  const start = processorMs();
  const after = outcomeOf(() => attempt(past));
  console.log(JSON.stringify({ name, within: before, past: after, ms: processorMs() - start }));
}
