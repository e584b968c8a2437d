import { createHash } from 'node:crypto';
import { type Protocol, TemplateObject } from '@brine/jinja';
import { Dict, Float, mapTexts, PyError, repr, type SourcePosition, sequenceItems, type Value } from '@brine/values';

export interface Doubt {
  readonly cause: string;
  readonly position?: SourcePosition;
}

/** What one rendering has done with values that only the minion knows. */
export class Attempt {
  private static running: Attempt | undefined;
  /** Set once the outcome depends on such a value. It stays set if something swallows the error. */
  needed: string | undefined;
  /** Those that went into the text, as placeholders. */
  readonly printed: Doubt[] = [];
  /** A setting that it asked for and did not find, which the minion's own configuration may have. */
  missedOption: string | undefined;
  /** Whether a value of unknown type may be about. */
  hasOpaque = false;
  /** How many renderings that a template itself asked for are under way. */
  nesting = 0;

  static get current(): Attempt {
    return Attempt.running ?? new Attempt();
  }

  run<T>(action: () => T): T {
    const outer = Attempt.running;
    Attempt.running = this;
    try {
      return action();
    } finally {
      Attempt.running = outer;
    }
  }
}

/** Ends the rendering, which cannot go on without what `subject` names. */
export function abandon(subject: string): never {
  Attempt.current.needed ??= subject;
  throw new PyError('Unknown', subject);
}

/**
 * A value that only the minion knows. It may be stored, passed on and printed. Whatever would decide something by it
 * abandons the rendering, so no template ever takes a branch on a guess.
 */
export class Unknown extends TemplateObject implements Protocol {
  readonly subject: string;
  /** Equal for values that come about in the same way. */
  readonly origin: string;
  /** Ciphertext, which is taken for text that is not empty. Anything else is opaque. */
  readonly isSecret: boolean;

  constructor(subject: string, origin: string, isSecret = false) {
    super();
    [this.subject, this.origin, this.isSecret] = [subject, origin, isSecret];
    if (!isSecret) Attempt.current.hasOpaque = true;
  }

  /** Only a complaint about its type asks for this. */
  get typeName(): string {
    Attempt.current.needed ??= this.subject;
    return 'unknown';
  }

  derived(step: string): Unknown {
    return new Unknown(this.subject, `${this.origin} ${step}`);
  }

  attribute(name: string): Value {
    return this.derived(name);
  }
  item(key: Value): Value {
    return this.derived(fingerprint(key));
  }
  call(args: readonly Value[], kwargs: Dict): Value {
    return this.derived(fingerprint([...args, kwargs]));
  }
  operate(operator: string, other: Value): Value {
    return this.derived(operator + fingerprint(other));
  }
  override truthy(): boolean {
    return this.isSecret || abandon(this.subject);
  }
  override repr(): never {
    return abandon(this.subject);
  }
  override equals(): never {
    return abandon(this.subject);
  }
  override compare(): never {
    return abandon(this.subject);
  }
  override plain(): never {
    return abandon(this.subject);
  }
  iterate(): never {
    return abandon(this.subject);
  }
  length(): never {
    return abandon(this.subject);
  }
  contains(): never {
    return abandon(this.subject);
  }
}

/** The first value of unknown type in or below `value`. */
export function findOpaque(value: Value, seen = new Set<Value>()): Unknown | undefined {
  if (value instanceof Unknown) return value.isSecret ? undefined : value;
  if (typeof value !== 'object' || seen.has(value)) return undefined;
  seen.add(value);
  for (const item of value instanceof Dict ? value.values() : (sequenceItems(value) ?? [])) {
    const found = findOpaque(item, seen);
    if (found) return found;
  }
  return undefined;
}

export function digest(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** A word that stands for an unknown value in rendered text. */
export function placeholder(origin: string, isSecret: boolean): string {
  return `${isSecret ? 'ENCRYPTED' : 'UNKNOWN'}${digest(origin).slice(0, 16)}`;
}

export const ANY_PLACEHOLDER = /(?:ENCRYPTED|UNKNOWN)[\da-f]{16}/;
export const OPAQUE_PLACEHOLDER = /UNKNOWN[\da-f]{16}/;
const SECRET_PLACEHOLDER = /ENCRYPTED[\da-f]{16}/;

/** Turns each text that holds a secret's placeholder into an unknown value, in place. */
export function reviveSecrets(data: Dict): Dict {
  const revive = (text: string | Uint8Array): Value =>
    typeof text === 'string' && SECRET_PLACEHOLDER.test(text) ? new Unknown('ciphertext', text, true) : text;
  return mapTexts(data, revive) as Dict;
}

/** For people, to whom the digits mean nothing. */
export function withPlainPlaceholders(text: string): string {
  return text.replace(/(ENCRYPTED|UNKNOWN)[\da-f]{16}/g, (_, word: string) => `<${word.toLowerCase()}>`);
}

/** Deeper than this, data holds itself. */
const MAX_DEPTH = 200;

/** Text that is equal only for values that no template can tell apart. */
export function fingerprint(value: Value | undefined, depth = 0): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (depth > MAX_DEPTH) abandon('data that holds itself');
  let text = '';
  if (value instanceof Dict) {
    for (const [key, item] of value) text += `${fingerprint(key)}:${fingerprint(item, depth + 1)},`;
    return `${value.ordered ? 'o' : ''}{${text}}`;
  }
  const items = sequenceItems(value);
  if (items) {
    for (const item of items) text += `${fingerprint(item, depth + 1)},`;
    return Array.isArray(value) ? `[${text}]` : `(${text})`;
  }
  if (value instanceof Unknown) return `<${value.origin}>`;
  return value instanceof Float ? `f${repr(value)}` : repr(value);
}
