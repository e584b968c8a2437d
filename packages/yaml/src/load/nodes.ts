import type { Value } from '@brine/values';

interface Located {
  readonly offset: number;
}

interface Content extends Located {
  /** The tag in full; undefined when the type follows from the text. */
  tag: string | undefined;
}

export interface ScalarNode extends Content {
  readonly kind: 'scalar';
  readonly text: string;
  readonly plain: boolean;
  /** What it was first read as. */
  value: Value | undefined;
}

export interface CollectionNode extends Content {
  readonly kind: 'list' | 'mapping';
  /** A mapping's keys and values alternate. */
  children: Node[];
  /** Size and levels of nesting, with every alias written out. */
  readonly weight: number;
  readonly height: number;
  /** Where the latest builder keeps what it made of this node, which aliases share. */
  slot: number;
}

export interface AliasNode extends Located {
  readonly kind: 'alias';
  readonly target: ContentNode;
}

export type ContentNode = ScalarNode | CollectionNode;
export type Node = ContentNode | AliasNode;

/** Long text weighs as much as several values, so that repeating it counts against the alias limit. */
const CHARACTERS_PER_VALUE = 32;

export function contentOf(node: Node): ContentNode {
  return node.kind === 'alias' ? node.target : node;
}

export function weightOf(node: ContentNode): number {
  return node.kind === 'scalar' ? 1 + Math.floor(node.text.length / CHARACTERS_PER_VALUE) : node.weight;
}

export function scalarNode(offset: number, text = '', plain = true): ScalarNode {
  return { kind: 'scalar', offset, tag: undefined, value: undefined, text, plain };
}

export function collectionNode(kind: CollectionNode['kind'], offset: number, children: Node[]): CollectionNode {
  let weight = 1;
  let height = 1;
  for (const child of children) {
    const content = contentOf(child);
    weight += weightOf(content);
    if (content.kind !== 'scalar') height = Math.max(height, content.height + 1);
  }
  // The copy drops the spare room that `push` reserves, which in a large document is most of the memory.
  return { kind, offset, tag: undefined, children: children.slice(), weight, height, slot: 0 };
}
