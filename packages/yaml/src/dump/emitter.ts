import type { Value } from '@brine/values';
import type { YamlOptions } from './options.ts';
import { Page } from './page.ts';
import { type Collection, type Item, Representer, type Scalar } from './represent.ts';
import { chooseStyle, LINE_BREAK } from './scalar-style.ts';
import {
  escapeText,
  keepsEmptyLines,
  writeBlock,
  writeDoubleQuoted,
  writePlain,
  writeSingleQuoted,
} from './scalar-text.ts';

/** A longer key is written after `?`, on a line of its own. */
const MAX_KEY_BYTES = 128;
const ROOT = -1;

/** Salt's `safe_dump`: the bytes that PyYAML writes through libyaml. */
export function dumpYaml(value: Value, options: YamlOptions = {}): string {
  return new Emitter(options).document(new Representer(options).represent(value));
}

type Role = 'item' | 'key' | 'value';

/** Lays items out on a page. `outer` is always the indent of the enclosing collection. */
class Emitter {
  private readonly options: YamlOptions;
  private readonly page: Page;
  private readonly anchored = new Set<Item>();
  private flowDepth = 0;
  /** After a `|+` scalar, only `...` shows where its empty lines end. */
  private needsEndMarker = false;

  constructor(options: YamlOptions) {
    this.options = options;
    this.page = new Page(options);
  }

  document(root: Item): string {
    const { page, options } = this;
    if (options.explicitStart || options.canonical) page.word('---');
    if (options.canonical) page.endLine();
    this.item(root, ROOT, 'item');
    page.indentTo(0);
    if (options.explicitEnd || this.needsEndMarker) {
      page.word('...');
      page.endLine();
    }
    return page.text;
  }

  private item(item: Item, outer: number, role: Role): void {
    const { page } = this;
    if (item.anchor && this.anchored.has(item)) {
      page.word(role === 'key' ? `*${item.anchor} ` : `*${item.anchor}`);
      return;
    }
    if (item.anchor) {
      this.anchored.add(item);
      page.word(`&${item.anchor}`);
    }
    const tag = this.tagOf(item);
    if (tag) page.word(tag);
    const inner = Math.max(outer, 0) + page.step;
    if ('text' in item) this.scalar(item, inner, role === 'key');
    else if (item.flow || item.children.length === 0 || this.flowDepth > 0 || this.options.canonical) {
      this.flowCollection(item, inner);
    } else if (item.type !== 'seq') this.blockMapping(item, outer === ROOT ? 0 : inner);
    else {
      const flush = role === 'value' && !page.inMargin;
      this.blockList(item, outer === ROOT ? 0 : flush ? outer : inner);
    }
  }

  private tagOf({ type }: Item): string {
    return this.options.canonical || type === 'binary' || type === 'set' ? `!!${type}` : '';
  }

  private scalar(scalar: Scalar, indent: number, isKey: boolean): void {
    const { page, options } = this;
    const { text } = scalar;
    const allowUnicode = options.allowUnicode !== false;
    const wanted = options.canonical ? '"' : (scalar.style ?? options.defaultStyle ?? undefined);
    const style = chooseStyle(scalar, wanted, { inFlow: this.flowDepth > 0, isKey }, allowUnicode);
    // A bare `!` has quoted text read as if it were plain.
    if (style && scalar.type !== 'str' && !this.tagOf(scalar)) page.word('!');
    if (!style) writePlain(page, text, indent, !isKey);
    else if (style === "'") writeSingleQuoted(page, text, indent, !isKey);
    else if (style === '"') writeDoubleQuoted(page, escapeText(text, allowUnicode), indent, !isKey);
    else {
      writeBlock(page, text, indent, style);
      this.needsEndMarker = keepsEmptyLines(text);
    }
  }

  private isShortKey(key: Item): boolean {
    if (this.anchored.has(key)) return true;
    if (!('text' in key)) return key.children.length === 0;
    const prefix = (key.anchor ?? '') + this.tagOf(key);
    return !LINE_BREAK.test(key.text) && prefix.length + Buffer.byteLength(key.text) <= MAX_KEY_BYTES;
  }

  private blockList({ children }: Collection, indent: number): void {
    for (const child of children) {
      this.page.mark('-', indent);
      this.item(child, indent, 'item');
    }
  }

  private blockMapping({ children }: Collection, indent: number): void {
    const { page } = this;
    for (let index = 0; index < children.length; index += 2) {
      const key = children[index] as Item;
      if (this.isShortKey(key)) {
        page.indentTo(indent);
        this.item(key, indent, 'key');
        page.append(':');
      } else {
        page.mark('?', indent);
        this.item(key, indent, 'value');
        page.mark(':', indent);
      }
      this.item(children[index + 1] as Item, indent, 'value');
    }
  }

  private flowCollection({ type, children }: Collection, indent: number): void {
    const { page } = this;
    const isList = type === 'seq';
    page.openBracket(isList ? '[' : '{');
    this.flowDepth++;
    children.forEach((child, index) => {
      if (isList || index % 2 === 0) {
        if (index > 0) page.append(',');
        this.wrap(indent);
      }
      if (!isList && index % 2 === 0) this.flowKey(child, indent);
      else this.item(child, indent, 'item');
    });
    this.flowDepth--;
    if (this.options.canonical && children.length > 0) {
      page.append(',');
      page.indentTo(indent - page.step);
    }
    page.append(isList ? ']' : '}');
  }

  private flowKey(key: Item, indent: number): void {
    const { page } = this;
    if (!this.options.canonical && this.isShortKey(key)) {
      this.item(key, indent, 'key');
      page.append(':');
      return;
    }
    page.word('?');
    this.item(key, indent, 'item');
    this.wrap(indent);
    page.word(':');
  }

  private wrap(indent: number): void {
    if (this.options.canonical || this.page.overflows) this.page.indentTo(indent);
  }
}
