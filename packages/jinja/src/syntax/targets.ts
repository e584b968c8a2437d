import type { Expression, MacroDefinition, Target } from './ast.ts';
import { CONSTANTS, parseExpression, parseList, parsePrimary, parseTuple } from './expressions.ts';
import type { TokenStream } from './tokens.ts';

/** A name that is being defined. */
export function parseName(tokens: TokenStream): string {
  const { text, at } = tokens.expectType('name');
  if (CONSTANTS.has(text)) tokens.fail("can't assign to 'name'", at);
  return text;
}

/** What stands left of `=` or `in`. Only `set` may assign to a namespace's attribute. */
export function parseTarget(tokens: TokenStream, allowMembers = false): Target {
  const parseItem = (): Expression => {
    const subject = parsePrimary(tokens);
    if (!allowMembers || subject.kind !== 'name' || !tokens.skip('.')) return subject;
    return { kind: 'attribute', subject, name: tokens.expectType('name').text, at: subject.at };
  };
  const toTarget = (node: Expression): Target => {
    const { at } = node;
    if (node.kind === 'name') return { kind: 'variable', name: node.name, at };
    if (node.kind === 'tuple') return { kind: 'unpack', items: node.items.map(toTarget), at };
    if (allowMembers && node.kind === 'attribute' && node.subject.kind === 'name') {
      return { kind: 'member', name: node.subject.name, attribute: node.name, at };
    }
    return tokens.fail(`can't assign to '${node.kind === 'constant' ? 'const' : node.kind}'`, at);
  };
  return toTarget(parseTuple(tokens, parseItem));
}

export function parseParameters(tokens: TokenStream): MacroDefinition['parameters'] {
  tokens.expect('(');
  const names = new Set<string>();
  let optional = false;
  return parseList(tokens, ')', () => {
    if (names.has(tokens.word)) tokens.fail(`duplicate argument '${tokens.word}' in macro definition`);
    const name = parseName(tokens);
    names.add(name);
    const fallback = tokens.skip('=') ? parseExpression(tokens) : undefined;
    if (optional && !fallback) tokens.fail('non-default argument follows default argument');
    optional = fallback !== undefined;
    return { name, fallback };
  });
}
