import { str, truthy, typeName, type Value } from '@brine/values';
import { wrongType } from '../python/convert.ts';
import { escapeHtml, textOf } from '../python/markup.ts';
import type { Execute, Scope } from '../runtime/scope.ts';
import type { StatementOf } from '../syntax/ast.ts';
import { compileExpression, compileTruth } from './expressions.ts';
import { Frame } from './frame.ts';
import { visitExpressions } from './names.ts';
import { escapes, type Place, placeWithin } from './place.ts';

function unlessExtending(place: Place, execute: Execute): Execute {
  return place.silencedByExtends ? (scope) => (scope.isExtending() ? undefined : execute(scope)) : execute;
}

export function compileText({ text, at }: StatementOf<'text'>, place: Place): Execute {
  return unlessExtending(place, (scope) => {
    scope.at = at;
    scope.out.writeLiteral(text, at);
  });
}

export function compilePrint(node: StatementOf<'print'>, place: Place): Execute {
  const evaluate = compileExpression(node.value, place);
  const { extensions } = place.unit.dialect;
  const { at } = node;
  return unlessExtending(place, (scope) => {
    let value = evaluate(scope);
    scope.at = at;
    if (typeof value === 'object' && value !== null && extensions.finalize) value = extensions.finalize(value, scope);
    writeText(scope, escapes(place, scope.context) ? escapeHtml(value) : str(value), at);
  });
}

function writeText({ out, context: { session } }: Scope, text: string, at: number): void {
  const capture = session.lastCapture;
  session.lastCapture = undefined;
  if (capture !== undefined && capture.text === text) out.append(capture, at);
  else out.write(text, at);
}

/** What a filter block or call block gives is written as it is, so it must be text. */
export function writeResult(scope: Scope, value: Value, at: number): void {
  scope.at = at;
  writeText(scope, textOf(value) ?? wrongType(value, `expected str instance, ${typeName(value)} found`), at);
}

export function compileAutoescape({ value, body }: StatementOf<'autoescape'>, outer: Place): Execute {
  const frame = new Frame(outer.frame);
  visitExpressions([value], frame);
  const autoescape = value.kind === 'constant' && outer.autoescape !== 'varies' ? truthy(value.value) : 'varies';
  const place = placeWithin(outer, frame, body, { autoescape });
  const setting = compileTruth(value, place);
  const execute = place.unit.compileBody(body, place);
  return (scope) => {
    const { context } = scope;
    const before = context.autoescape;
    frame.enter(scope);
    context.autoescape = setting(scope);
    const jump = execute(scope);
    context.autoescape = before;
    return jump;
  };
}
