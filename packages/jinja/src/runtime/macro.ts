import { type Dict, repr, str, Tuple, type Value } from '@brine/values';
import { suggestion } from '../python/callable.ts';
import { Markup } from '../python/markup.ts';
import { type Protocol, TemplateObject, typeError } from '../python/object.ts';
import { Undefined } from '../python/undefined.ts';
import type { CallContext } from '../types.ts';
import type { Output } from './output.ts';
import type { Scope } from './scope.ts';
import type { Routine } from './template.ts';

export interface MacroCode extends Routine {
  /** Null for the body of a call block. */
  readonly name: string | null;
  /** These take the first slots, in order. */
  readonly parameters: readonly string[];
  /** The slots of the special variables that the body uses. */
  readonly special: Readonly<Partial<Record<'caller' | 'kwargs' | 'varargs', number>>>;
}

/** The value of a call that wrote `output`. */
export function captured(output: Output, scope: Scope, autoescape: boolean): Value {
  scope.context.session.lastCapture = output;
  return autoescape ? new Markup(output.text) : output.text;
}

export class Macro extends TemplateObject implements Protocol {
  readonly typeName = 'Macro';
  private readonly code: MacroCode;
  private readonly home: Scope;

  constructor(code: MacroCode, home: Scope) {
    super();
    this.code = code;
    this.home = home;
  }

  call(args: readonly Value[], kwargs: Dict, context: CallContext): Value {
    const scope = this.home.inner(this.code.size);
    this.bind(scope, args, kwargs);
    return captured(scope.run(this.code.body), scope, context.autoescape);
  }

  private bind({ slots, context }: Scope, args: readonly Value[], kwargs: Dict): void {
    const { name, parameters, special } = this.code;
    const unused = kwargs.size > 0 || special.kwargs !== undefined ? kwargs.copy() : undefined;
    for (let index = 0; index < parameters.length; index++) {
      slots[index] = index < args.length ? args[index] : unused?.pop(parameters[index] as string);
    }
    if (special.caller !== undefined) {
      slots[special.caller] = unused?.pop('caller') ?? new Undefined(context.strict, 'No caller defined');
    }
    if (special.kwargs !== undefined) slots[special.kwargs] = unused;
    else if (unused?.size) this.refuseKeywords(unused);
    if (special.varargs !== undefined) slots[special.varargs] = new Tuple(args.slice(parameters.length));
    else if (args.length > parameters.length) {
      throw typeError(`macro ${repr(name)} takes not more than ${parameters.length} argument(s)`);
    }
  }

  private refuseKeywords(unused: Dict): never {
    const { name, parameters } = this.code;
    if (unused.has('caller')) {
      throw typeError(
        `macro ${repr(name)} was invoked with two values for the special caller argument. This is most likely a bug.`,
      );
    }
    const key = str(unused.keys()[0] as Value);
    throw typeError(`macro ${repr(name)} takes no keyword argument ${repr(key)}${suggestion(key, parameters)}`);
  }

  attribute(attribute: string): Value | undefined {
    const { name, parameters, special } = this.code;
    const explicitCaller = parameters.includes('caller');
    return new Map<string, Value>([
      ['name', name],
      ['arguments', new Tuple(parameters)],
      ['catch_kwargs', special.kwargs !== undefined],
      ['catch_varargs', special.varargs !== undefined],
      ['caller', special.caller !== undefined || explicitCaller],
      ['explicit_caller', explicitCaller],
    ]).get(attribute);
  }

  override repr(): string {
    return `<Macro ${this.code.name === null ? 'anonymous' : repr(this.code.name)}>`;
  }
}
