import { Dict, type SourcePosition, type Value } from '@brine/values';
import { parseDocument } from './block-parser.ts';
import { Builder, pairsOf } from './builder.ts';
import { Cursor } from './cursor.ts';
import { type CollectionNode, contentOf, type Node } from './nodes.ts';
import { PYYAML, SALT } from './scalar-values.ts';

const UNNAMED = '<yaml>';

export interface LocatedYaml {
  readonly data: Value;
  /** Where a dict's key or a list's item (by index) was written; undefined if it is not from this text. */
  locate(container: Value, key: Value): SourcePosition | undefined;
}

/** Reads one YAML document as Salt does; an empty one is null. Throws SourceError. */
export function loadYaml(text: string, file = UNNAMED): Value {
  const cursor = new Cursor(text, file);
  return new Builder(cursor.positions, SALT).build(parseDocument(cursor));
}

/** The `yaml` serializer keeps PyYAML's own rules: `010` is octal, dates are dates, and a repeated key wins. */
export function loadYamlForSerializer(text: string, file = UNNAMED): Value {
  const cursor = new Cursor(text, file);
  return new Builder(cursor.positions, PYYAML).build(parseDocument(cursor));
}

/** As `loadYaml`, and can tell where everything was. Nothing is indexed until a position is wanted. */
export function loadYamlWithPositions(text: string, file = UNNAMED): LocatedYaml {
  const cursor = new Cursor(text, file);
  const root = parseDocument(cursor);
  let origins: Map<Value, Origin> | undefined;
  return {
    data: new Builder(cursor.positions, SALT).build(root),
    locate(container, key) {
      origins ??= indexOrigins(root, new Map());
      const origin = origins.get(container);
      const offset = origin && offsetOf(origin, key);
      return typeof offset === 'number' ? cursor.positions.at(offset) : undefined;
    },
  };
}

interface Origin {
  readonly node: CollectionNode;
  keyOffsets?: Dict;
}

function indexOrigins(from: Node, origins: Map<Value, Origin>): Map<Value, Origin> {
  const node = contentOf(from);
  if (node.kind === 'scalar' || node.value === undefined || origins.has(node.value)) return origins;
  origins.set(node.value, { node });
  for (const child of node.children) indexOrigins(child, origins);
  return origins;
}

function offsetOf(origin: Origin, key: Value): Value | undefined {
  const { node } = origin;
  if (node.kind === 'list') return typeof key === 'number' ? node.children[key]?.offset : undefined;
  origin.keyOffsets ??= new Dict(pairsOf(node).map(([name]) => [contentOf(name).value ?? null, name.offset]));
  return origin.keyOffsets.get(key);
}
