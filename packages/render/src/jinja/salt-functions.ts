import { Callable, type CallContext, define, type Protocol, TemplateObject, toPlain, Undefined } from '@brine/jinja';
import { type Context, moduleOf } from '@brine/plugin';
import { Dict, Tuple, type Value } from '@brine/values';
import { overseerOf } from '../overseer.ts';

const seenModules = (): Set<string> => new Set();

/** The variable `salt`: `salt['cmd.run']`, `salt.cmd.run` and `'cmd.run' in salt`. */
export class SaltFunctions extends TemplateObject implements Protocol {
  readonly typeName = 'salt';
  private readonly context: Context;

  constructor(context: Context) {
    super();
    this.context = context;
  }

  item(name: Value, { strict }: CallContext): Value | undefined {
    const key = toPlain(name);
    if (typeof key !== 'string' || !key.includes('.')) return undefined;
    if (!this.has(key)) return new Undefined(strict, () => this.whyAbsent(key));
    return new Callable(key, (args, kwargs) =>
      this.context.call(key, toArgument([...args]) as Value[], toArgument(kwargs.copy()) as Dict),
    );
  }

  private whyAbsent(name: string): string {
    const { functions } = this.context;
    const reason = functions.get(name)?.unavailable?.(this.context);
    return `The function '${name}' is not available${reason ? `: ${reason}` : `.${functions.advice(name)}`}`;
  }

  attribute(name: string, call: CallContext): Value | undefined {
    if (name === 'keys')
      return define(name, [], () => this.context.functions.names().filter((key) => this.contains(key)));
    if (name !== 'get') return this.hasModule(name) ? new SaltModule(this, name) : undefined;
    return define(name, ['key', ['default', null]], (key, fallback) =>
      this.contains(key) ? (this.item(key, call) as Value) : fallback,
    );
  }

  contains(name: Value): boolean {
    const key = toPlain(name);
    if (typeof key !== 'string') return false;
    overseerOf(this.context)?.askingFor(key);
    return this.has(key);
  }

  private has(name: string): boolean {
    const definition = this.context.functions.get(name);
    return definition !== undefined && definition.unavailable?.(this.context) === undefined;
  }

  names(): string[] {
    return [...new Set(this.context.functions.names().map(moduleOf))];
  }

  private hasModule(name: string): boolean {
    const seen = this.context.scratch(seenModules);
    return seen.has(name) || (this.context.functions.inModule(name).length > 0 && Boolean(seen.add(name)));
  }
}

class SaltModule extends TemplateObject implements Protocol {
  readonly typeName: string;
  private readonly salt: SaltFunctions;
  private readonly prefix: string;

  constructor(salt: SaltFunctions, name: string) {
    super();
    this.typeName = `salt.${name}`;
    this.salt = salt;
    this.prefix = `${name}.`;
  }

  attribute(name: string, call: CallContext): Value | undefined {
    return this.salt.item(this.prefix + name, call);
  }
}

/**
 * Replaces the objects that only templates know by plain data. It works in place, since functions such as
 * `defaults.merge` change their arguments. An undefined value stays: it fails only if the function uses it.
 */
function toArgument(value: Value, seen = new Set<Value>()): Value {
  if (typeof value !== 'object' || value instanceof Undefined || seen.has(value)) return value;
  if (value instanceof TemplateObject) return toPlain(value);
  if (value instanceof Tuple) return new Tuple(value.items.map((item) => toArgument(item, seen)));
  if (Array.isArray(value)) {
    seen.add(value);
    for (const [index, item] of value.entries()) value[index] = toArgument(item, seen);
  } else if (value instanceof Dict) {
    seen.add(value);
    for (const [key, item] of value) if (typeof item === 'object') value.set(key, toArgument(item, seen));
  }
  return value;
}
