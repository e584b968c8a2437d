import { type Dict, repr, str, truthy, type Value } from '@brine/values';
import { valueError } from '../python/object.ts';
import type { Syntax } from '../types.ts';

export const DEFAULT_SYNTAX: Syntax = {
  blockStart: '{%',
  blockEnd: '%}',
  variableStart: '{{',
  variableEnd: '}}',
  commentStart: '{#',
  commentEnd: '#}',
  lineStatementPrefix: null,
  lineCommentPrefix: null,
  trimBlocks: false,
  lstripBlocks: false,
  newlineSequence: '\n',
  keepTrailingNewline: false,
};

function delimiter(value: Value, option: string): string {
  if (typeof value === 'string' && value !== '') return value;
  throw valueError(`The Jinja option ${option} must be a non-empty string, not ${repr(value)}`);
}

function prefix(value: Value, option: string): string | null {
  return value === null ? null : delimiter(value, option);
}

function newline(value: Value, option: string): string {
  if (value === '\n' || value === '\r\n' || value === '\r') return value;
  throw valueError(`The Jinja option ${option} must be '\\n', '\\r\\n' or '\\r', not ${repr(value)}`);
}

const OPTIONS = new Map<string, [keyof Syntax, (value: Value, option: string) => Syntax[keyof Syntax]]>([
  ['block_start_string', ['blockStart', delimiter]],
  ['block_end_string', ['blockEnd', delimiter]],
  ['variable_start_string', ['variableStart', delimiter]],
  ['variable_end_string', ['variableEnd', delimiter]],
  ['comment_start_string', ['commentStart', delimiter]],
  ['comment_end_string', ['commentEnd', delimiter]],
  ['line_statement_prefix', ['lineStatementPrefix', prefix]],
  ['line_comment_prefix', ['lineCommentPrefix', prefix]],
  ['trim_blocks', ['trimBlocks', truthy]],
  ['lstrip_blocks', ['lstripBlocks', truthy]],
  ['newline_sequence', ['newlineSequence', newline]],
  ['keep_trailing_newline', ['keepTrailingNewline', truthy]],
]);

/** Reads options under Jinja's names, in any case, and lists those that it does not know. */
export function readSyntax(options: Dict): { syntax: Partial<Syntax>; unknown: string[] } {
  const syntax: Partial<Syntax> = {};
  const unknown: string[] = [];
  for (const [key, value] of options) {
    const name = str(key).toLowerCase();
    const [field, read] = OPTIONS.get(name) ?? [];
    if (field && read) Object.assign(syntax, { [field]: read(value, name) });
    else unknown.push(name);
  }
  return { syntax, unknown };
}

export function completeSyntax(options: Partial<Syntax> | undefined): Syntax {
  if (!options || Object.keys(options).length === 0) return DEFAULT_SYNTAX;
  const syntax = { ...DEFAULT_SYNTAX, ...options };
  if (new Set([syntax.blockStart, syntax.variableStart, syntax.commentStart]).size < 3) {
    throw valueError("Jinja's block, variable and comment start strings must be different");
  }
  return syntax;
}
