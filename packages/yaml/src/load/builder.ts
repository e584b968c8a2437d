import { Dict, PySet, str, type TextPositions, Tuple, type Value } from '@brine/values';
import { implicitType } from '../implicit-type.ts';
import { type CollectionNode, type ContentNode, contentOf, type Node, type ScalarNode } from './nodes.ts';
import { type Dialect, withoutLeadingZeros } from './scalar-values.ts';
import { STANDARD_TAG } from './tags.ts';

const UNKNOWN_TAG = "this tag is not supported here; quote text that starts with '!'";

/** The name of a standard type, such as `int` or `map`; empty for any other tag. */
function typeOf(node: ContentNode): string {
  const { tag } = node;
  if (tag !== undefined && tag !== '!') return tag.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : '';
  if (node.kind !== 'scalar') return node.kind === 'list' ? 'seq' : 'map';
  // A bare `!` asks for the implicit type even of quoted text, but makes a missing value the empty string.
  const implicit = tag === '!' ? !node.plain || node.text !== '' : node.plain;
  return implicit ? implicitType(node.text) : 'str';
}

function isMergeKey(key: Node): boolean {
  const content = contentOf(key);
  return (
    (content.tag !== undefined || (content.kind === 'scalar' && content.text === '<<')) && typeOf(content) === 'merge'
  );
}

/** Salt decides by spelling, not by value, whether a mapping's own key overrides a merged one. */
function spelling(key: Node): string | undefined {
  const content = contentOf(key);
  if (content.kind !== 'scalar') return undefined;
  return typeOf(content) === 'int' ? withoutLeadingZeros(content.text) : content.text;
}

export function pairsOf({ children }: CollectionNode): [Node, Node][] {
  return Array.from(
    { length: children.length / 2 },
    (_, index) => children.slice(2 * index, 2 * index + 2) as [Node, Node],
  );
}

/** Builds values from nodes. No tag builds anything but plain data. */
export class Builder {
  /** Each collection that has been built, and at the same index its value. */
  readonly nodes: CollectionNode[] = [];
  readonly values: Value[] = [];
  private readonly positions: TextPositions;
  private readonly dialect: Dialect;

  constructor(positions: TextPositions, dialect: Dialect) {
    this.positions = positions;
    this.dialect = dialect;
  }

  build(node: Node): Value {
    const content = contentOf(node);
    if (content.kind === 'scalar') {
      if (content.value === undefined) content.value = this.scalar(content);
      return content.value;
    }
    if (this.nodes[content.slot] === content) return this.values[content.slot] as Value;
    const value = content.kind === 'list' ? this.list(content) : this.mapping(content);
    content.slot = this.nodes.push(content) - 1;
    this.values.push(value);
    return value;
  }

  private fail(reason: string, node: Node): never {
    throw this.positions.error(reason, node.offset);
  }

  private scalar(node: ScalarNode): Value {
    const type = typeOf(node);
    if (type === 'str') return node.text;
    if (type === 'merge' || type === 'value') this.fail("a value of just '=' or '<<' must be quoted", node);
    const value = (this.dialect.readers.get(type) ?? this.fail(UNKNOWN_TAG, node))(node.text);
    return value === undefined ? this.fail(`this is not a valid ${type} value; quote it if it is text`, node) : value;
  }

  private list(node: CollectionNode): Value {
    const type = typeOf(node);
    if (type === 'seq') return node.children.map((item) => this.build(item));
    if (type !== 'omap' && type !== 'pairs') this.fail(UNKNOWN_TAG, node);
    return node.children.map((item) => {
      const pair = contentOf(item);
      if (pair.kind !== 'mapping' || pair.children.length !== 2)
        this.fail(`each item of !!${type} needs one key`, item);
      return new Tuple(pair.children.map((part) => this.build(part)));
    });
  }

  private mapping(node: CollectionNode): Value {
    const type = typeOf(node);
    if (type !== 'map' && type !== 'omap' && type !== 'set') this.fail(UNKNOWN_TAG, node);
    this.expandMerges(node);
    const result = new Dict();
    const { children } = node;
    for (let index = 0; index < children.length; index += 2) {
      const keyNode = children[index] as Node;
      const key = this.key(keyNode);
      if (index > 0 && this.dialect.uniqueKeys && result.has(key)) this.failRepeated(key, keyNode, node);
      result.set(key, this.build(children[index + 1] as Node));
    }
    return type === 'set' ? new PySet(result.keys()) : result;
  }

  private failRepeated(key: Value, keyNode: Node, mapping: CollectionNode): never {
    const conflict = `found conflicting ID '${str(key)}'`;
    if (keyNode.offset < mapping.offset) this.fail(`${conflict}: two mappings merged by '<<' both have it`, mapping);
    return this.fail(`${conflict}: a key may appear only once`, keyNode);
  }

  private key(node: Node): Value {
    const content = contentOf(node);
    if (content.kind !== 'scalar') {
      const hint = content.kind === 'mapping' ? "; is this a '{{ ... }}' that was not rendered?" : '';
      this.fail(`a ${content.kind} cannot be a key${hint}`, node);
    }
    if (content.text === '=' && typeOf(content) === 'value') content.value = content.text;
    return this.build(content);
  }

  /** Replaces each `<<` with the entries that it brings, ahead of the mapping's own. */
  private expandMerges(node: CollectionNode): void {
    if (!node.children.some(isMergeKey)) return;
    const pairs = pairsOf(node);
    const own = pairs.filter(([key]) => !isMergeKey(key));
    const overridden = new Set(this.dialect.uniqueKeys ? own.map(([key]) => spelling(key)) : []);
    const merged = pairs.flatMap(([key, value]) => (isMergeKey(key) ? this.mergedPairs(value) : []));
    node.children = [...merged.filter(([key]) => !overridden.has(spelling(key))), ...own].flat();
  }

  private mergedPairs(value: Node): [Node, Node][] {
    const content = contentOf(value);
    const sources = content.kind === 'list' ? [...content.children].reverse() : [value];
    return sources.flatMap((source) => {
      const mapping = contentOf(source);
      if (mapping.kind !== 'mapping') this.fail("'<<' can merge only a mapping or a list of mappings", source);
      this.expandMerges(mapping);
      return pairsOf(mapping);
    });
  }
}
