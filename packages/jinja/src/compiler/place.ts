import type { Dialect } from '../dialect.ts';
import type { Context } from '../runtime/context.ts';
import type { Execute } from '../runtime/scope.ts';
import type { Body, StatementOf } from '../syntax/ast.ts';
import type { Frame } from './frame.ts';
import { visitBody } from './names.ts';

/** What compiling one template shares. */
export interface Unit {
  readonly dialect: Dialect;
  /** Blocks are compiled apart from the place where they stand. */
  readonly blocks: Map<string, StatementOf<'block'>>;
  compileBody(body: Body, place: Place): Execute;
}

/** Where in a template a node stands. */
export interface Place {
  readonly unit: Unit;
  readonly frame: Frame;
  /** In the outermost frame, where assignments also go to the context. */
  readonly topLevel: boolean;
  /** Directly under an `if`, where an unknown filter or test is an error only if it is reached. */
  readonly conditional: boolean;
  readonly inLoop: boolean;
  /** Whether text is dropped once the template has extended another. */
  readonly silencedByExtends: boolean;
  /** `'varies'` when an `autoescape` tag's argument is not a constant. */
  readonly autoescape: boolean | 'varies';
}

export function escapes({ autoescape }: Place, context: Context): boolean {
  return autoescape === 'varies' ? context.autoescape : autoescape;
}

/** The place inside `frame`, which must already have its parameters. */
export function placeWithin(outer: Place, frame: Frame, body: Body, changes?: Partial<Place>): Place {
  visitBody(body, frame);
  return { ...outer, frame, topLevel: false, conditional: false, ...changes };
}

/** Code that starts the frame and runs its body. */
export function compileFrame(body: Body, place: Place): Execute {
  const { frame } = place;
  const execute = place.unit.compileBody(body, place);
  return (scope) => {
    frame.enter(scope);
    return execute(scope);
  };
}
