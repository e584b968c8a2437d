import type { Statement, StatementOf } from './ast.ts';
import { parseExpression } from './expressions.ts';
import { parseName } from './targets.ts';
import type { TokenStream } from './tokens.ts';

function parseContextClause(tokens: TokenStream): boolean | undefined {
  if (tokens.skipPair('with', 'context')) return true;
  return tokens.skipPair('without', 'context') ? false : undefined;
}

export function parseInclude(tokens: TokenStream, at: number): Statement {
  const template = parseExpression(tokens);
  const ignoreMissing = tokens.skipPair('ignore', 'missing');
  return { kind: 'include', template, ignoreMissing, withContext: parseContextClause(tokens) ?? true, at };
}

export function parseImport(tokens: TokenStream, at: number): StatementOf<'import'> {
  const template = parseExpression(tokens);
  tokens.expect('as');
  return { kind: 'import', template, name: parseName(tokens), withContext: parseContextClause(tokens) ?? false, at };
}

export function parseFrom(tokens: TokenStream, at: number): Statement {
  const template = parseExpression(tokens);
  tokens.expect('import');
  const names: [string, string][] = [];
  let withContext = parseContextClause(tokens);
  while (withContext === undefined) {
    if (tokens.word.startsWith('_')) tokens.fail('names starting with an underline can not be imported');
    const name = parseName(tokens);
    names.push([name, tokens.skip('as') ? parseName(tokens) : name]);
    const more = tokens.skip(',');
    withContext = parseContextClause(tokens) ?? (more ? undefined : false);
  }
  return { kind: 'from', template, names, withContext, at };
}
