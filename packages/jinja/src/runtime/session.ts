import { Dict, PyError, str, typeName, type Value } from '@brine/values';
import type { Dialect } from '../dialect.ts';
import { LIMITS, limitError } from '../limits.ts';
import { toList } from '../python/collections.ts';
import { wrongType } from '../python/convert.ts';
import { textOf } from '../python/markup.ts';
import { typeError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import { completeSyntax } from '../syntax/options.ts';
import type { EnvironmentOptions, Loader, Rendering, Syntax, TemplateSource } from '../types.ts';
import type { Layers } from './context.ts';
import type { Output } from './output.ts';
import { Template } from './template.ts';

/** The state of one rendering: the templates that it has loaded, and how much of its budget it has used. */
export class Session {
  readonly dialect: Dialect;
  readonly syntax: Syntax;
  readonly strict: boolean;
  readonly host: unknown;
  depth = 0;
  /** What the latest macro wrote. If that is printed unchanged, its positions come along. */
  lastCapture: Output | undefined;
  private steps = 0;
  private readonly loader: Loader | undefined;
  private readonly liveGlobals: Dict;
  private readonly templates = new Map<string, Template>();

  constructor(dialect: Dialect, options: EnvironmentOptions) {
    this.dialect = dialect;
    this.syntax = completeSyntax(options.syntax);
    this.strict = options.strict ?? true;
    this.host = options.host;
    this.loader = options.loader;
    this.liveGlobals = options.globals ?? new Dict();
  }

  render(source: TemplateSource): Rendering {
    return this.compile(source).sharedModule().rendering;
  }

  globals(): Layers {
    return [this.liveGlobals.copy(), this.dialect.globals];
  }

  step(): void {
    if (++this.steps > LIMITS.steps) throw limitError('loop iterations and calls', LIMITS.steps);
  }

  load(name: Value, parent: Template): Template {
    return this.find(name, parent) ?? notFound(str(name));
  }

  /** An include may list several names, of which the first that exists is used. */
  select(names: Value, parent: Template, ignoreMissing: boolean): Template | undefined {
    if (textOf(names) !== undefined || names instanceof Undefined) {
      return ignoreMissing ? this.find(names, parent) : this.load(names, parent);
    }
    const candidates = names === null ? [] : toList(names).filter((name) => !(name instanceof Undefined));
    for (const name of candidates) {
      const template = this.find(name, parent);
      if (template) return template;
    }
    if (ignoreMissing) return undefined;
    if (candidates.length === 0) notFound('Tried to select from an empty list of templates.');
    return notFound(`none of the templates given were found: ${candidates.map(str).join(', ')}`);
  }

  private find(written: Value, parent: Template): Template | undefined {
    const { loader } = this;
    if (!loader) throw typeError('no loader for this environment specified');
    if (written instanceof Undefined) written.fail();
    const text = textOf(written) ?? wrongType(written, `a template's name must be a string, not ${typeName(written)}`);
    const name = loader.join?.(text, parent.name) ?? text;
    const known = this.templates.get(name);
    if (known) return known;
    const source = loader.load(name, this.liveGlobals);
    const template = source && this.compile(source, name);
    if (template) this.templates.set(name, template);
    return template;
  }

  private compile(source: TemplateSource, name?: string): Template {
    return new Template(this, this.dialect.compile(source, this.syntax), source.file, name);
  }
}

function notFound(message: string): never {
  throw new PyError('TemplateNotFound', message);
}
