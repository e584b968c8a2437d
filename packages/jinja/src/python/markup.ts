import { compareText, repr, str, type Value } from '@brine/values';
import { TemplateObject } from './object.ts';

/** Text that is safe in HTML. It acts as a string, but escapes any plain string that is joined to it. */
export class Markup extends TemplateObject {
  readonly typeName = 'Markup';
  readonly text: string;

  constructor(text: string) {
    super();
    this.text = text;
  }

  override get isHtml(): boolean {
    return true;
  }
  override repr(): string {
    return `Markup(${repr(this.text)})`;
  }
  override str(): string {
    return this.text;
  }
  override truthy(): boolean {
    return this.text !== '';
  }
  override equals(other: Value): boolean {
    return textOf(other) === this.text || super.equals(other);
  }
  override compare(other: Value): number | undefined {
    const text = textOf(other);
    return text === undefined ? undefined : compareText(this.text, text);
  }
  override plain(): string {
    return this.text;
  }
}

/** The text of a string or Markup; undefined for anything else. */
export function textOf(value: Value | undefined): string | undefined {
  if (typeof value === 'string') return value;
  return value instanceof Markup ? value.text : undefined;
}

/** `str(value)`, except that Markup stays Markup. */
export function softText(value: Value): string | Markup {
  return value instanceof Markup ? value : str(value);
}

/** `text` as the same kind of string as `model`. */
export function textLike(model: Value, text: string): string | Markup {
  return model instanceof Markup ? new Markup(text) : text;
}

const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
};

export function isHtml(value: Value): boolean {
  return value instanceof TemplateObject && value.isHtml;
}

export function escapeHtml(value: Value): string {
  if (isHtml(value)) return str(value);
  return str(value).replace(/[&<>"']/g, (char) => ENTITIES[char] as string);
}
