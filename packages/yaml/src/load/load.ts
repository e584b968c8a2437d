import { Dict, type SourcePosition, type Value } from '@brine/values';
import { parseDocument } from './block-parser.ts';
import { Builder, pairsOf } from './builder.ts';
import { Cursor } from './cursor.ts';
import type { CollectionNode } from './nodes.ts';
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

/** As `loadYaml`, and remembers where everything was. */
export function loadYamlWithPositions(text: string, file = UNNAMED): LocatedYaml {
  const cursor = new Cursor(text, file);
  const origins = new Map<Value, CollectionNode>();
  const builder = new Builder(cursor.positions, SALT, origins);
  const keyOffsets = new Map<CollectionNode, Dict>();

  function offsetOf(node: CollectionNode, key: Value): Value | undefined {
    if (node.kind === 'list') return typeof key === 'number' ? node.children[key]?.offset : undefined;
    const offsets = keyOffsets.get(node) ?? new Dict(pairsOf(node).map(([name]) => [builder.build(name), name.offset]));
    keyOffsets.set(node, offsets);
    return offsets.get(key);
  }

  return {
    data: builder.build(parseDocument(cursor)),
    locate(container, key) {
      const node = origins.get(container);
      const offset = node && offsetOf(node, key);
      return typeof offset === 'number' ? cursor.positions.at(offset) : undefined;
    },
  };
}
