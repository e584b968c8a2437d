import { type Cursor, isGap } from './cursor.ts';
import { type CollectionNode, type ContentNode, collectionNode, type Node, weightOf } from './nodes.ts';
import { scanTag, type TagHandles } from './tags.ts';

const MAX_DEPTH = 500;
const MAX_ALIASED_VALUES = 5_000_000;

const TOO_DEEP = `YAML is nested more than ${MAX_DEPTH} levels deep`;
const ANCHOR_NAME = /[&*]([\w-]+)/y;

/** The anchor and the tag that may stand before a node. */
export interface Properties {
  readonly offset: number;
  readonly anchor?: string | undefined;
  readonly tag?: string | undefined;
}

/** Gives nodes their anchors and tags, resolves aliases, and holds the document to its limits. */
export class Composer {
  private readonly cursor: Cursor;
  private readonly handles: TagHandles;
  /** An anchor is undefined here until its node is complete. */
  private readonly anchors = new Map<string, ContentNode | undefined>();
  private aliasedValues = 0;
  private depth = 0;

  constructor(cursor: Cursor, handles: TagHandles) {
    this.cursor = cursor;
    this.handles = handles;
  }

  /** Reads anchors and tags: outside brackets, only those on this line. */
  scanProperties(): Properties | undefined {
    const { cursor } = this;
    const { lineStart } = cursor;
    let properties: Properties | undefined;
    while ((cursor.char === '&' || cursor.char === '!') && (cursor.lineStart === lineStart || cursor.flowDepth > 0)) {
      const { offset } = cursor;
      const next =
        cursor.char === '&' ? { offset, anchor: this.scanAnchor() } : { offset, tag: scanTag(cursor, this.handles) };
      properties = this.combine(properties, next);
      cursor.atBlockStart = false;
      cursor.skipToContent();
    }
    return properties;
  }

  combine(first: Properties | undefined, second: Properties | undefined): Properties | undefined {
    if (!first || !second) return first ?? second;
    if ((first.anchor && second.anchor) || (first.tag && second.tag)) {
      this.cursor.fail('a value can have only one anchor and one tag', second.offset);
    }
    return { offset: first.offset, anchor: first.anchor ?? second.anchor, tag: first.tag ?? second.tag };
  }

  attach(properties: Properties | undefined, node: Node): Node {
    if (!properties) return node;
    if (node.kind === 'alias') return this.cursor.fail('an alias cannot have an anchor or a tag', properties.offset);
    node.tag = properties.tag;
    if (properties.anchor) this.anchors.set(properties.anchor, node);
    return node;
  }

  scanAlias(): Node {
    const { offset } = this.cursor;
    const name = this.scanName();
    const target = this.anchors.get(name);
    if (!target) {
      const undefinedAlias = "this alias has no anchor before it; quote text that starts with '*'";
      this.cursor.fail(
        this.anchors.has(name) ? 'this alias is inside the value that it names' : undefinedAlias,
        offset,
      );
    }
    this.aliasedValues += weightOf(target);
    if (this.aliasedValues > MAX_ALIASED_VALUES) {
      this.cursor.fail(`aliases expand to more than ${MAX_ALIASED_VALUES} values`, offset);
    }
    this.cursor.atBlockStart = false;
    return { kind: 'alias', offset, target };
  }

  openCollection(): void {
    if (++this.depth > MAX_DEPTH) this.cursor.fail(TOO_DEEP);
  }

  closeCollection(kind: CollectionNode['kind'], offset: number, children: Node[]): CollectionNode {
    this.depth--;
    const node = collectionNode(kind, offset, children);
    if (node.height > MAX_DEPTH) this.cursor.fail(TOO_DEEP, offset);
    return node;
  }

  private scanAnchor(): string {
    const { offset } = this.cursor;
    const name = this.scanName();
    if (this.anchors.has(name)) this.cursor.fail('an anchor of this name is already defined', offset);
    this.anchors.set(name, undefined);
    return name;
  }

  private scanName(): string {
    const { cursor } = this;
    const { offset, char } = cursor;
    const name = cursor.take(ANCHOR_NAME)?.[1];
    if (name !== undefined && (isGap(cursor.code) || '?:,]}%@`'.includes(cursor.char))) return name;
    const what = char === '&' ? 'an anchor' : 'an alias';
    return cursor.fail(`'${char}' starts ${what}, named with letters, digits, '-' and '_'; quote other text`, offset);
  }
}
