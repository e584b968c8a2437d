import { Dict, type SourcePosition, TextCache, TextPositions, type Value } from '@brine/values';
import { parseDocument } from './block-parser.ts';
import { Builder, pairsOf } from './builder.ts';
import { Cursor } from './cursor.ts';
import { type CollectionNode, contentOf, type Node, type ScalarNode } from './nodes.ts';
import { PYYAML, SALT } from './scalar-values.ts';

const UNNAMED = '<yaml>';

export interface LocatedYaml {
  readonly data: Value;
  /** Where a dict's key or a list's item (by index) was written; undefined if it is not from this text. */
  locate(container: Value, key: Value): SourcePosition | undefined;
}

/** Parsed, a character takes about 12 bytes. */
const documents = new TextCache<{ parsed?: Parsed }>(4000, 2 * 1024 * 1024);

interface Parsed {
  /** With its line ends made uniform. */
  readonly text: string;
  readonly root: Node;
}

/** Parses a text only twice: most that come once, such as one minion's pillar, never come again. Values are always new. */
function build(source: string, file: string): { data: Value; builder: Builder; positions: TextPositions } {
  let isNew = false;
  const entry = documents.get(source, () => {
    isNew = true;
    return {};
  });
  const parsed = entry.parsed ?? parse(source, file);
  if (!isNew) entry.parsed = parsed;
  const positions = new TextPositions(parsed.text, file);
  const builder = new Builder(positions, SALT);
  return { data: builder.build(parsed.root), builder, positions };
}

function parse(source: string, file: string): Parsed {
  const cursor = new Cursor(source, file);
  return { text: cursor.source, root: parseDocument(cursor) };
}

/** Reads one YAML document as Salt does; an empty one is null. Throws SourceError. */
export function loadYaml(text: string, file = UNNAMED): Value {
  return build(text, file).data;
}

/** The `yaml` serializer keeps PyYAML's own rules: `010` is octal, dates are dates, and a repeated key wins. */
export function loadYamlForSerializer(text: string, file = UNNAMED): Value {
  const cursor = new Cursor(text, file);
  return new Builder(cursor.positions, PYYAML).build(parseDocument(cursor));
}

/** As `loadYaml`, and can tell where everything was. Nothing is indexed until a position is wanted. */
export function loadYamlWithPositions(text: string, file = UNNAMED): LocatedYaml {
  const { data, builder, positions } = build(text, file);
  let origins: Map<Value, Origin> | undefined;
  return {
    data,
    locate(container, key) {
      origins ??= new Map(builder.nodes.map((node, index) => [builder.values[index] as Value, { node }]));
      const origin = origins.get(container);
      const offset = origin && offsetOf(origin, key);
      return typeof offset === 'number' ? positions.at(offset) : undefined;
    },
  };
}

interface Origin {
  readonly node: CollectionNode;
  keyOffsets?: Dict;
}

function offsetOf(origin: Origin, key: Value): Value | undefined {
  const { node } = origin;
  if (node.kind === 'list') return typeof key === 'number' ? node.children[key]?.offset : undefined;
  origin.keyOffsets ??= new Dict(
    pairsOf(node).map(([name]) => [(contentOf(name) as ScalarNode).value ?? null, name.offset]),
  );
  return origin.keyOffsets.get(key);
}
