import type { Composer } from './composer.ts';
import type { Cursor } from './cursor.ts';
import { type Node, scalarNode } from './nodes.ts';
import { scanPlain } from './plain-scalar.ts';
import { scanQuoted } from './quoted-scalar.ts';

const MAX_KEY_LENGTH = 1024;

/** Whether the text from `start` up to the cursor can be a key without `?`: one line, of limited length. */
export function fitsAsKey(cursor: Cursor, start: number): boolean {
  if (start < cursor.lineStart) return false;
  return (
    cursor.offset - start <= MAX_KEY_LENGTH || [...cursor.text.slice(start, cursor.offset)].length <= MAX_KEY_LENGTH
  );
}

/**
 * Parses the nodes that do not depend on indentation: aliases, plain and quoted text, `[...]` and `{...}`.
 * `indent` is always that of the enclosing block collection. Each method leaves the cursor at the next content.
 */
export class FlowParser {
  private readonly cursor: Cursor;
  private readonly composer: Composer;

  constructor(cursor: Cursor, composer: Composer) {
    this.cursor = cursor;
    this.composer = composer;
  }

  /** The node that starts here, if one does. */
  content(indent: number): Node | undefined {
    const node = this.cursor.atDocumentEnd() ? undefined : this.scan(indent);
    this.cursor.skipToContent();
    return node;
  }

  private scan(indent: number): Node | undefined {
    const { cursor } = this;
    const { offset, char } = cursor;
    switch (char) {
      case '[':
      case '{':
        return this.collection(indent);
      case '"':
      case "'":
        return scalarNode(offset, scanQuoted(cursor), false);
      case '*':
        return this.composer.scanAlias();
      case ',':
      case ']':
      case '}':
        return undefined;
      case '%':
      case '@':
      case '`':
      case '|':
      case '>':
        return cursor.fail(`text that starts with '${char}' must be quoted`);
      case '-':
      case '?':
      case ':':
        if (cursor.atIndicator(char) || (cursor.flowDepth > 0 && char !== '-')) return undefined;
    }
    return scalarNode(offset, scanPlain(cursor, indent));
  }

  private node(indent: number): Node | undefined {
    const properties = this.composer.scanProperties();
    const content = this.content(indent);
    return properties ? this.composer.attach(properties, content ?? scalarNode(properties.offset)) : content;
  }

  private collection(indent: number): Node {
    const { cursor } = this;
    const { offset } = cursor;
    const kind = cursor.char === '[' ? 'list' : 'mapping';
    const closer = kind === 'list' ? ']' : '}';
    const children: Node[] = [];
    this.composer.openCollection();
    cursor.flowDepth++;
    do {
      cursor.skipIndicator(false);
      const start = cursor.offset;
      const [key, value] = this.entry(indent, kind === 'list');
      if (!key) break;
      if (kind === 'mapping') children.push(key, value ?? scalarNode(start));
      else children.push(value ? this.singlePair(start, key, value) : key);
    } while (cursor.char === ',');
    if (cursor.char !== closer) this.failUnclosed(offset, closer);
    cursor.offset++;
    cursor.flowDepth--;
    cursor.atBlockStart = false;
    return this.composer.closeCollection(kind, offset, children);
  }

  /** Nothing, a lone node, or a key and its value. */
  private entry(indent: number, inList: boolean): [key?: Node | undefined, value?: Node] {
    const { cursor } = this;
    const start = cursor.offset;
    const explicit = cursor.char === '?';
    if (explicit) cursor.skipIndicator(false);
    const key = this.node(indent);
    if (!explicit && !(key && cursor.char === ':' && fitsAsKey(cursor, start))) return [key];
    // After a `?` with no key, libyaml drops the next separator of a list.
    if (!key && inList && ',:'.includes(cursor.char)) cursor.skipIndicator(false);
    const colon = cursor.offset;
    if (cursor.char !== ':') return [key ?? scalarNode(start), scalarNode(colon)];
    cursor.skipIndicator(false);
    return [key ?? scalarNode(start), this.node(indent) ?? scalarNode(colon)];
  }

  private singlePair(offset: number, key: Node, value: Node): Node {
    this.composer.openCollection();
    return this.composer.closeCollection('mapping', offset, [key, value]);
  }

  private failUnclosed(opening: number, closer: string): never {
    const { cursor } = this;
    const opener = cursor.text[opening];
    if (cursor.atDocumentEnd()) cursor.fail(`this '${opener}' is never closed`, opening);
    const where = opening >= cursor.lineStart ? '' : ` to close the '${opener}' on an earlier line`;
    return cursor.fail(`expected ',' or '${closer}'${where}`);
  }
}
