import { PyError, SourceError, type SourcePosition, type Value } from '@brine/values';
import { LIMITS, limitError } from '../limits.ts';
import { SyntaxFault } from '../syntax/tokens.ts';
import type { Context } from './context.ts';
import { Output, positionIn, reachedFrom } from './output.ts';
import type { Template } from './template.ts';

export type Evaluate = (scope: Scope) => Value;
export type Jump = 'break' | 'continue' | undefined;
export type Execute = (scope: Scope) => Jump;

/** One run of a template's top level, a block, a macro or a recursive loop. */
export class Scope {
  /** Local variables, at the positions that the compiler gave them. */
  readonly slots: (Value | undefined)[];
  /** The scope that a macro or recursive loop was defined in. */
  readonly outer: Scope | undefined;
  readonly context: Context;
  readonly template: Template;
  out: Output;
  /** `out` is another while a block's text is captured. */
  private readonly ownOut: Output;
  /** The offset of the operation under way, set before anything that can fail. */
  at = 0;
  /** The template that this one extends, from the moment that `extends` runs. */
  parent: { readonly template: Template; readonly at: number } | undefined;

  constructor(size: number, template: Template, context: Context, outer?: Scope) {
    this.slots = new Array(size);
    this.template = template;
    this.context = context;
    this.outer = outer;
    this.out = new Output(template);
    this.ownOut = this.out;
  }

  get isFinal(): boolean {
    return this.context.session.depth === 1 && this.out === this.ownOut;
  }

  position(): SourcePosition {
    return positionIn(this.template, this.at);
  }

  inner(size: number): Scope {
    return new Scope(size, this.template, this.context, this);
  }

  /** After `extends`, text outside blocks is dropped. */
  isExtending(): boolean {
    return this.outer ? this.outer.isExtending() : this.parent !== undefined;
  }

  /** The one place where a failure gets its position, so that operations need no handlers of their own. */
  run(body: Execute): Output {
    const { session } = this.context;
    session.step();
    if (session.depth >= LIMITS.callDepth) throw limitError('nested calls, includes and imports', LIMITS.callDepth);
    session.depth++;
    try {
      body(this);
      return this.out;
    } catch (error) {
      throw this.locate(error);
    } finally {
      session.depth--;
    }
  }

  private locate(error: unknown): unknown {
    const position = this.position();
    if (error instanceof SourceError) return reachedFrom(error, position);
    const reason = reasonOf(error);
    return reason === undefined ? error : new SourceError(reason, position, this.template.source);
  }
}

/** Jinja's own errors read well without their class. */
const UNLABELLED = ['UndefinedError', 'TemplateRuntimeError'];

function reasonOf(error: unknown): string | undefined {
  if (error instanceof PyError)
    return UNLABELLED.includes(error.kind) ? error.message : `${error.kind}: ${error.message}`;
  if (error instanceof SyntaxFault) return error.message;
  // JavaScript ran out of stack on data that contains itself, or out of room for a string.
  return error instanceof RangeError ? `OverflowError: ${error.message}` : undefined;
}

export function runtimeError(message: string): PyError {
  return new PyError('TemplateRuntimeError', message);
}
