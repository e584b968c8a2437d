import { scanBlockScalar } from './block-scalar.ts';
import { Composer, type Properties } from './composer.ts';
import { type Cursor, END } from './cursor.ts';
import { FlowParser, fitsAsKey } from './flow-parser.ts';
import { type Node, scalarNode } from './nodes.ts';
import { scanPrologue } from './tags.ts';

/** Parses the one document in a text. It accepts and refuses what libyaml, and so Salt, does. */
export function parseDocument(cursor: Cursor): Node {
  const parser = new BlockParser(cursor, new Composer(cursor, scanPrologue(cursor)));
  const root = parser.node(-1, false, cursor.offset);
  if (!cursor.atDocumentEnd()) failUnexpected(cursor);
  while (cursor.atMarker('...')) {
    cursor.offset += 2;
    cursor.skipIndicator(false);
  }
  if (cursor.code !== END) cursor.fail('a second YAML document starts here; only one is allowed');
  return root;
}

/** Explains content that no open collection can take. */
function failUnexpected(cursor: Cursor): never {
  if (cursor.atIndicator(':')) {
    cursor.fail("':' is not allowed here; check the indentation, or quote text that holds ': '");
  }
  if (cursor.atBlockStart) cursor.fail('this does not line up with the lines above it');
  if (cursor.atIndicator('-')) cursor.fail("a list item must start on its own line; quote text that starts with '- '");
  return cursor.fail('unexpected text; if it is part of the value, quote the whole value');
}

/** Parses what indentation holds together. Each method leaves the cursor at the next content. */
class BlockParser {
  private readonly cursor: Cursor;
  private readonly composer: Composer;
  private readonly flow: FlowParser;

  constructor(cursor: Cursor, composer: Composer) {
    this.cursor = cursor;
    this.composer = composer;
    this.flow = new FlowParser(cursor, composer);
  }

  /**
   * The node, perhaps empty, that belongs to a collection at column `indent`. Whether text is a value or the first
   * key of a mapping shows only at the `:` after it; properties on earlier lines then belong to that mapping.
   */
  node(indent: number, inMapping: boolean, emptyAt: number): Node {
    const { cursor, composer } = this;
    let earlier: Properties | undefined;
    while (!cursor.atDocumentEnd() && cursor.column >= indent) {
      const { offset, column, atBlockStart } = cursor;
      const marked = this.markedNode(indent, inMapping);
      if (marked) return composer.attach(earlier, marked);
      if (column === indent) break;
      const properties = composer.scanProperties();
      const goesOn = properties && (offset < cursor.lineStart || cursor.char === '|' || cursor.char === '>');
      const content = goesOn ? undefined : this.flow.content(indent);
      if (!content && !properties) break;
      if (atBlockStart && this.atColonAfterKey(offset)) {
        const key = composer.attach(properties, content ?? scalarNode(offset));
        return composer.attach(earlier, this.mapping(column, offset, key));
      }
      earlier = composer.combine(earlier, properties);
      if (content) return composer.attach(earlier, content);
    }
    return composer.attach(earlier, scalarNode(earlier?.offset ?? emptyAt));
  }

  /** A node that its first character announces: `-`, `?`, `|` or `>`. */
  private markedNode(indent: number, inMapping: boolean): Node | undefined {
    const { cursor } = this;
    const { offset, column, char } = cursor;
    if (char === '|' || char === '>') {
      const text = scanBlockScalar(cursor, indent);
      cursor.skipToContent();
      return scalarNode(offset, text, false);
    }
    if (!cursor.atBlockStart) return undefined;
    if (cursor.atIndicator('-') && (column > indent || inMapping)) return this.list(column, column === indent);
    return cursor.atIndicator('?') && column > indent ? this.mapping(column, offset, undefined) : undefined;
  }

  private atColonAfterKey(keyStart: number): boolean {
    return this.cursor.atIndicator(':') && fitsAsKey(this.cursor, keyStart);
  }

  /** Whether the collection at this column has another entry. */
  private continues(column: number): boolean {
    const { cursor } = this;
    if (cursor.atDocumentEnd() || (cursor.atBlockStart && cursor.column < column)) return false;
    if (cursor.atBlockStart && cursor.column === column) return true;
    return failUnexpected(cursor);
  }

  /** A list that is `flush` with its parent's keys ends at the next key. */
  private list(column: number, flush: boolean): Node {
    const { cursor } = this;
    const start = cursor.offset;
    const items: Node[] = [];
    this.composer.openCollection();
    do {
      if (!cursor.atIndicator('-')) {
        if (flush) break;
        cursor.fail("expected '- ' to start the next item of the list");
      }
      const dash = cursor.offset;
      cursor.skipIndicator(true);
      items.push(this.node(column, false, dash));
    } while (this.continues(column));
    return this.composer.closeCollection('list', start, items);
  }

  private mapping(column: number, start: number, firstKey: Node | undefined): Node {
    const children: Node[] = [];
    this.composer.openCollection();
    if (firstKey) children.push(firstKey, this.afterIndicator(column, false));
    while (children.length === 0 || this.continues(column)) {
      if (this.cursor.atIndicator('?')) children.push(this.afterIndicator(column, true), this.explicitValue(column));
      else children.push(this.key(column), this.afterIndicator(column, false));
    }
    return this.composer.closeCollection('mapping', start, children);
  }

  private afterIndicator(column: number, atBlockStart: boolean): Node {
    const { offset } = this.cursor;
    this.cursor.skipIndicator(atBlockStart);
    return this.node(column, true, offset);
  }

  private explicitValue(column: number): Node {
    const present = this.continues(column) && this.cursor.atIndicator(':');
    return present ? this.afterIndicator(column, true) : scalarNode(this.cursor.offset);
  }

  private key(column: number): Node {
    const { cursor } = this;
    const { offset } = cursor;
    if (cursor.atIndicator('-')) cursor.fail('a list item cannot stand among the keys of a mapping');
    const properties = this.composer.scanProperties();
    const content = offset < cursor.lineStart ? undefined : this.flow.content(column);
    if (!(content || properties) || !this.atColonAfterKey(offset)) {
      cursor.fail("expected a key followed by ': ' on this line", offset);
    }
    return this.composer.attach(properties, content ?? scalarNode(offset));
  }
}
