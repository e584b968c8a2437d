import { repr, type Value } from '@brine/values';
import { type Protocol, TemplateObject } from '../python/object.ts';
import type { TemplateSource } from '../types.ts';
import { Context, type Layers } from './context.ts';
import type { Output } from './output.ts';
import { type Execute, Scope } from './scope.ts';
import type { Session } from './session.ts';

/** Compiled code, and how many local variables it has. */
export interface Routine {
  readonly size: number;
  readonly body: Execute;
}

/** A compiled template. It knows nothing of names, files or data, so any rendering may share it. */
export interface Program {
  readonly source: string;
  readonly root: Routine;
  readonly blocks: ReadonlyMap<string, Routine>;
}

export interface Block {
  readonly template: Template;
  readonly routine: Routine;
}

export function renderBlock({ template, routine }: Block, context: Context): Output {
  return new Scope(routine.size, template, context).run(routine.body);
}

/** A program as one rendering loaded it. */
export class Template implements TemplateSource {
  /** Undefined for the outermost template. */
  readonly name: string | undefined;
  readonly file: string;
  readonly source: string;
  private readonly program: Program;
  private readonly session: Session;
  private shared: TemplateModule | undefined;

  constructor(session: Session, program: Program, file: string, name?: string) {
    this.session = session;
    this.program = program;
    this.source = program.source;
    this.file = file;
    this.name = name;
  }

  /** Adds this template's blocks as the least derived so far. */
  addBlocksTo({ blocks }: Context): void {
    for (const [name, routine] of this.program.blocks) {
      blocks.set(name, [...(blocks.get(name) ?? []), { template: this, routine }]);
    }
  }

  renderIn(context: Context): Output {
    return renderBlock({ template: this, routine: this.program.root }, context);
  }

  instantiate(inherited: Layers): TemplateModule {
    const context = new Context(this.session, inherited);
    this.addBlocksTo(context);
    return new TemplateModule(this, this.renderIn(context), context.exports);
  }

  /** Without context a template runs once, and every importer gets the same values. */
  sharedModule(): TemplateModule {
    this.shared ??= this.instantiate(this.session.globals());
    return this.shared;
  }
}

/** What `import` gives: a template's exported variables, and its text. */
export class TemplateModule extends TemplateObject implements Protocol {
  readonly typeName = 'TemplateModule';
  readonly name: string;
  readonly file: string;
  readonly rendering: Output;
  private readonly exports: ReadonlyMap<string, Value>;

  constructor(template: Template, rendering: Output, exports: ReadonlyMap<string, Value>) {
    super();
    this.name = template.name ?? template.file;
    this.file = template.file;
    this.rendering = rendering;
    this.exports = exports;
  }

  attribute(name: string): Value | undefined {
    return this.exports.get(name);
  }
  names(): Iterable<string> {
    return this.exports.keys();
  }
  override get isHtml(): boolean {
    return true;
  }
  override str(): string {
    return this.rendering.text;
  }
  override repr(): string {
    return `<TemplateModule ${repr(this.name)}>`;
  }
}
