import type { Dialect } from '../dialect.ts';
import { superOf, TemplateReference } from '../runtime/blocks.ts';
import type { Execute, Jump } from '../runtime/scope.ts';
import type { Program, Routine } from '../runtime/template.ts';
import type { Body, Statement, StatementOf } from '../syntax/ast.ts';
import { compileFilterBlock, compileSet, compileSetBlock, compileWith } from './assignments.ts';
import { compileExpression, compileTruth } from './expressions.ts';
import { Frame } from './frame.ts';
import { compileFor, compileJump } from './loops.ts';
import { compileCallBlock, compileMacro } from './macros.ts';
import { readsFirst, someStatement, visitBody } from './names.ts';
import { compileFrame, type Place, type Unit } from './place.ts';
import { compileAutoescape, compilePrint, compileText } from './printing.ts';
import { compileBlock, compileExtends, compileFrom, compileImport, compileInclude } from './templates.ts';

const COMPILERS: { [Kind in Statement['kind']]: (node: StatementOf<Kind>, place: Place) => Execute } = {
  text: compileText,
  print: compilePrint,
  do(node, place) {
    const evaluate = compileExpression(node.value, place);
    return (scope) => void evaluate(scope);
  },
  if: compileIf,
  for: compileFor,
  break: compileJump,
  continue: compileJump,
  set: compileSet,
  setBlock: compileSetBlock,
  filterBlock: compileFilterBlock,
  with: compileWith,
  autoescape: compileAutoescape,
  macro: compileMacro,
  callBlock: compileCallBlock,
  block: compileBlock,
  extends: compileExtends,
  include: compileInclude,
  import: compileImport,
  from: compileFrom,
  timed: compileTimed,
};

export function compileProgram(body: Body, dialect: Dialect): Omit<Program, 'source'> {
  const unit: Unit = { dialect, blocks: new Map(), compileBody };
  const root = compileRoutine(body, unit);
  const blocks = new Map<string, Routine>();
  // Compiling a block adds those within it to the map, and the loop reaches them too.
  for (const [name, block] of unit.blocks) blocks.set(name, compileRoutine(block.body, unit, name));
  return { root, blocks };
}

/** A template's top level, or one of its blocks. Neither sees the other's local variables. */
function compileRoutine(body: Body, unit: Unit, block?: string): Routine {
  const frame = new Frame();
  const topLevel = block === undefined;
  const special = readsFirst(body, topLevel ? ['self'] : ['self', 'super']).map((name) => ({
    name,
    slot: frame.declare(name),
  }));
  visitBody(body, frame);
  const silencedByExtends = someStatement(body, (node) => node.kind === 'extends');
  const execute = compileFrame(body, {
    unit,
    frame,
    topLevel,
    silencedByExtends,
    conditional: false,
    inLoop: false,
    autoescape: false,
  });
  return {
    size: frame.layout.size,
    body(scope) {
      for (const { name, slot } of special) {
        scope.slots[slot] = name === 'super' && !topLevel ? superOf(scope, block) : new TemplateReference(scope);
      }
      execute(scope);
      if (!scope.parent) return;
      scope.at = scope.parent.at;
      scope.out.append(scope.parent.template.renderIn(scope.context), scope.parent.at);
    },
  };
}

function compileBody(body: Body, place: Place): Execute {
  const steps = body.map((node) => (COMPILERS[node.kind] as (node: Statement, place: Place) => Execute)(node, place));
  if (steps.length === 1) return steps[0] as Execute;
  return (scope) => {
    let jump: Jump;
    for (let index = 0; index < steps.length && !jump; index++) jump = (steps[index] as Execute)(scope);
    return jump;
  };
}

function compileIf(node: StatementOf<'if'>, outer: Place): Execute {
  const place = { ...outer, conditional: true };
  const branches = node.branches.map(({ test, body }) => ({
    holds: compileTruth(test, place),
    execute: compileBody(body, place),
  }));
  const otherwise = compileBody(node.otherwise, place);
  return (scope) => {
    for (const { holds, execute } of branches) if (holds(scope)) return execute(scope);
    return otherwise(scope);
  };
}

function compileTimed({ label, body, tag, at }: StatementOf<'timed'>, place: Place): Execute {
  const evaluate = compileExpression(label, place);
  const execute = compileBody(body, place);
  return (scope) => {
    const name = evaluate(scope);
    const start = performance.now();
    const jump = execute(scope);
    scope.at = at;
    tag.report(name, (performance.now() - start) / 1000, scope.context);
    return jump;
  };
}
