import type { Value } from '@brine/values';
import type { ArithmeticOperator } from '../python/object.ts';
import type { Tag } from '../types.ts';

/** `at` is an offset in the template's text. */
type Node<Kind extends string, Fields = unknown> = Readonly<{ kind: Kind; at: number } & Fields>;

export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly keywords: readonly (readonly [string, Expression])[];
  readonly spread?: Expression;
  readonly spreadKeywords?: Expression;
}

/** A filter or a test, without its subject. */
export interface Application {
  readonly name: string;
  readonly args: Arguments;
  readonly at: number;
}

export type Expression =
  | Node<'constant', { value: Value }>
  | Node<'name', { name: string }>
  | Node<'list', { items: readonly Expression[] }>
  | Node<'tuple', { items: readonly Expression[] }>
  | Node<'dict', { entries: readonly (readonly [Expression, Expression])[] }>
  | Node<'attribute', { subject: Expression; name: string }>
  | Node<'item', { subject: Expression; key: Expression }>
  | Node<'slice', { subject: Expression; bounds: readonly Expression[] }>
  | Node<'call', { subject: Expression; args: Arguments }>
  | Node<'filter' | 'test', { subject: Expression; application: Application }>
  | Node<'unary', { operator: '-' | '+' | 'not'; subject: Expression }>
  | Node<'arithmetic', { operator: ArithmeticOperator; left: Expression; right: Expression }>
  | Node<'logical', { operator: 'and' | 'or'; left: Expression; right: Expression }>
  | Node<'concat', { items: readonly Expression[] }>
  | Node<'compare', { subject: Expression; steps: readonly (readonly [ComparisonOperator, Expression])[] }>
  | Node<'conditional', { test: Expression; whenTrue: Expression; whenFalse?: Expression }>;

export type Target =
  | Node<'variable', { name: string }>
  | Node<'member', { name: string; attribute: string }>
  | Node<'unpack', { items: readonly Target[] }>;

export type Body = readonly Statement[];

export interface MacroDefinition {
  readonly parameters: readonly { readonly name: string; readonly fallback?: Expression }[];
  readonly body: Body;
}

export interface Import {
  readonly template: Expression;
  readonly withContext: boolean;
}

export type Statement =
  | Node<'text', { text: string }>
  | Node<'print', { value: Expression }>
  | Node<'do', { value: Expression }>
  | Node<'if', { branches: readonly { test: Expression; body: Body }[]; otherwise: Body }>
  | Node<
      'for',
      { target: Target; items: Expression; test?: Expression; recursive: boolean; body: Body; otherwise: Body }
    >
  | Node<'break' | 'continue'>
  | Node<'set', { target: Target; value: Expression }>
  | Node<'setBlock', { target: Target; filters: readonly Application[]; body: Body }>
  | Node<'filterBlock', { filters: readonly Application[]; body: Body }>
  | Node<'with', { bindings: readonly (readonly [Target, Expression])[]; body: Body }>
  | Node<'autoescape', { value: Expression; body: Body }>
  | Node<'macro', MacroDefinition & { name: string }>
  | Node<'callBlock', MacroDefinition & { call: ExpressionOf<'call'> }>
  | Node<'block', { name: string; scoped: boolean; required: boolean; body: Body }>
  | Node<'extends', { template: Expression }>
  | Node<'include', Import & { ignoreMissing: boolean }>
  | Node<'import', Import & { name: string; filter?: Application }>
  | Node<'from', Import & { names: readonly (readonly [name: string, alias: string])[] }>
  | Node<'timed', { label: Expression; tag: Extract<Tag, { kind: 'timed' }>; body: Body }>;

export type ExpressionOf<Kind extends Expression['kind']> = Expression & { kind: Kind };
export type StatementOf<Kind extends Statement['kind']> = Statement & { kind: Kind };

export const NO_ARGUMENTS: Arguments = { positional: [], keywords: [] };
