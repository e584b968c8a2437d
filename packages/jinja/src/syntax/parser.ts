import { didYouMean, repr } from '@brine/values';
import type { Tag } from '../types.ts';
import {
  type Application,
  type Body,
  type Expression,
  NO_ARGUMENTS,
  type Statement,
  type StatementOf,
  type Target,
} from './ast.ts';
import { parseExpression, parseFilter, parseOr, parseTuple } from './expressions.ts';
import { parseFrom, parseImport, parseInclude } from './imports.ts';
import { parseName, parseParameters, parseTarget } from './targets.ts';
import { type Token, TokenStream } from './tokens.ts';

export function parse(tokens: readonly Token[], tags: ReadonlyMap<string, Tag>): Body {
  return new Parser(new TokenStream(tokens), tags).statements([]);
}

interface OpenBlock {
  readonly tag: Token;
  readonly ends: readonly string[];
}

/** A rule starts after the tag's name and stops before the last `%}`. */
type Rule = (parser: Parser, at: number) => Statement | Statement[];

const RULES = new Map<string, Rule>(
  Object.entries<Rule>({
    if: parseIf,
    for: parseFor,
    set: parseSet,
    with: parseWith,
    block: parseBlock,
    call: parseCallBlock,
    include: ({ tokens }, at) => parseInclude(tokens, at),
    import: ({ tokens }, at) => parseImport(tokens, at),
    from: ({ tokens }, at) => parseFrom(tokens, at),
    extends: ({ tokens }, at) => ({ kind: 'extends', template: parseExpression(tokens), at }),
    do: ({ tokens }, at) => ({ kind: 'do', value: parseTuple(tokens), at }),
    break: (_, at) => ({ kind: 'break', at }),
    continue: (_, at) => ({ kind: 'continue', at }),
    print: ({ tokens }) => untilTagEnd(tokens, () => print(tokens, parseExpression)),
    macro: (parser, at) => ({
      kind: 'macro',
      name: parseName(parser.tokens),
      parameters: parseParameters(parser.tokens),
      body: parser.closedBody('endmacro'),
      at,
    }),
    filter: (parser, at) => ({
      kind: 'filterBlock',
      filters: [parseFilter(parser.tokens), ...parseFilters(parser.tokens)],
      body: parser.closedBody('endfilter'),
      at,
    }),
    autoescape: (parser, at) => ({
      kind: 'autoescape',
      value: parseExpression(parser.tokens),
      body: parser.closedBody('endautoescape'),
      at,
    }),
  }),
);

class Parser {
  readonly tokens: TokenStream;
  private readonly tags: ReadonlyMap<string, Tag>;
  private readonly openTags: Token[] = [];
  private readonly openBlocks: OpenBlock[] = [];

  constructor(tokens: TokenStream, tags: ReadonlyMap<string, Tag>) {
    this.tokens = tokens;
    this.tags = tags;
  }

  /** Stops at the end of the template, or on the name of one of the tags in `ends`. */
  statements(ends: readonly string[]): Statement[] {
    const { tokens } = this;
    const body: Statement[] = [];
    while (!tokens.has('end')) {
      const { type, text, at } = tokens.next();
      if (type === 'data') {
        body.push({ kind: 'text', text, at });
      } else if (type === 'variableStart') {
        body.push(print(tokens, parseTuple));
        tokens.expectType('variableEnd');
      } else {
        if (ends.includes(tokens.word)) break;
        body.push(...[tokens.nested(() => this.statement())].flat());
        tokens.expectType('blockEnd');
      }
    }
    return body;
  }

  /** Ends the current tag, and reads statements until one of `ends` is the current token. */
  body(...ends: string[]): Body {
    this.tokens.skip(':');
    this.tokens.expectType('blockEnd');
    const tag = this.openTags.at(-1) as Token;
    this.openBlocks.push({ tag, ends });
    const body = this.statements(ends);
    if (this.tokens.has('end')) this.tokens.fail(`Unexpected end of template.${this.awaited()}`, tag.at);
    this.openBlocks.pop();
    return body;
  }

  closedBody(end: string): Body {
    const body = this.body(end);
    this.tokens.next();
    return body;
  }

  private statement(): Statement | Statement[] {
    if (!this.tokens.has('name')) this.tokens.fail('tag name expected');
    const token = this.tokens.next();
    const rule = RULES.get(token.text);
    this.openTags.push(token);
    const statement = rule ? rule(this, token.at) : this.customTag(token);
    this.openTags.pop();
    return statement;
  }

  private customTag(token: Token): Statement {
    const { tokens } = this;
    const { at } = token;
    const tag = this.tags.get(token.text) ?? this.unknownTag(token);
    const filter = (name: string): Application => ({ name, args: NO_ARGUMENTS, at });
    if (tag.kind === 'import') return { ...parseImport(tokens, at), filter: filter(tag.filter) };
    tokens.expect('as');
    if (tag.kind === 'timed')
      return { kind: 'timed', tag, label: parseExpression(tokens), body: this.closedBody(tag.end), at };
    return {
      kind: 'setBlock',
      target: parseTarget(tokens),
      filters: [filter(tag.filter)],
      body: this.closedBody(tag.end),
      at,
    };
  }

  private unknownTag({ text, at }: Token): never {
    const ends = this.openBlocks.flatMap((block) => block.ends);
    const misplaced = ends.includes(text);
    const hint =
      misplaced || RULES.has(text.slice(3)) ? '' : didYouMean(text, [...RULES.keys(), ...this.tags.keys(), ...ends]);
    return this.tokens.fail(`Encountered unknown tag ${repr(text)}.${this.awaited(misplaced)}${hint}`, at);
  }

  private awaited(misplaced = false): string {
    const block = this.openBlocks.at(-1);
    if (!block) return '';
    const lead = misplaced
      ? 'You probably made a nesting mistake. Jinja is expecting this tag, but currently looking for'
      : 'Jinja was looking for the following tags:';
    const ends = block.ends.map(repr).join(' or ');
    return ` ${lead} ${ends}. The innermost block that needs to be closed is ${repr(block.tag.text)}.`;
  }
}

function print(tokens: TokenStream, parseValue: (tokens: TokenStream) => Expression): Statement {
  const { at } = tokens.current;
  return { kind: 'print', value: parseValue(tokens), at };
}

function untilTagEnd<T>(tokens: TokenStream, parseItem: () => T): T[] {
  const items: T[] = [];
  while (!tokens.has('blockEnd')) {
    if (items.length > 0) tokens.expect(',');
    items.push(parseItem());
  }
  return items;
}

function parseFilters(tokens: TokenStream): Application[] {
  const filters: Application[] = [];
  while (tokens.skip('|')) filters.push(parseFilter(tokens));
  return filters;
}

function parseIf(parser: Parser, at: number): Statement {
  const branches: StatementOf<'if'>['branches'][number][] = [];
  let end = 'elif';
  while (end === 'elif') {
    branches.push({ test: parseTuple(parser.tokens, parseOr), body: parser.body('elif', 'else', 'endif') });
    end = parser.tokens.next().text;
  }
  return { kind: 'if', branches, otherwise: end === 'else' ? parser.closedBody('endif') : [], at };
}

function parseFor(parser: Parser, at: number): Statement {
  const { tokens } = parser;
  const target = parseTarget(tokens);
  tokens.expect('in');
  const items = parseTuple(tokens, parseOr);
  const test = tokens.skip('if') ? parseExpression(tokens) : undefined;
  const recursive = tokens.skip('recursive');
  const body = parser.body('endfor', 'else');
  const otherwise = tokens.next().text === 'else' ? parser.closedBody('endfor') : [];
  return { kind: 'for', target, items, test, recursive, body, otherwise, at };
}

function parseSet(parser: Parser, at: number): Statement {
  const { tokens } = parser;
  const target = parseTarget(tokens, true);
  if (tokens.skip('=')) return { kind: 'set', target, value: parseTuple(tokens), at };
  return { kind: 'setBlock', target, filters: parseFilters(tokens), body: parser.closedBody('endset'), at };
}

function parseWith(parser: Parser, at: number): Statement {
  const { tokens } = parser;
  const bindings = untilTagEnd(tokens, (): [Target, Expression] => {
    const target = parseTarget(tokens);
    tokens.expect('=');
    return [target, parseExpression(tokens)];
  });
  return { kind: 'with', bindings, body: parser.closedBody('endwith'), at };
}

function parseBlock(parser: Parser, at: number): Statement {
  const { tokens } = parser;
  const name = tokens.expectType('name').text;
  const scoped = tokens.skip('scoped');
  const required = tokens.skip('required');
  if (tokens.is('-')) {
    tokens.fail(
      'Block names in Jinja have to be valid Python identifiers and may not contain hyphens, use an underscore instead.',
    );
  }
  const body = parser.closedBody('endblock');
  if (required && body.some((node) => node.kind !== 'text' || node.text.trim() !== '')) {
    tokens.fail('Required blocks can only contain comments or whitespace');
  }
  tokens.skip(name);
  return { kind: 'block', name, scoped, required, body, at };
}

function parseCallBlock(parser: Parser, at: number): Statement {
  const { tokens } = parser;
  const parameters = tokens.is('(') ? parseParameters(tokens) : [];
  const call = parseExpression(tokens);
  if (call.kind !== 'call') return tokens.fail('expected call', at);
  return { kind: 'callBlock', parameters, call, body: parser.closedBody('endcall'), at };
}
