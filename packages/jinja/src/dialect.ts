import { Dict, SourceError, TextCache } from '@brine/values';
import { GLOBALS } from './builtins/globals.ts';
import { HTML_FILTERS } from './builtins/html-filters.ts';
import { SEQUENCE_FILTERS } from './builtins/sequence-filters.ts';
import { TESTS } from './builtins/tests.ts';
import { TEXT_FILTERS } from './builtins/text-filters.ts';
import { VALUE_FILTERS } from './builtins/value-filters.ts';
import { compileProgram } from './compiler/program.ts';
import { LIMITS } from './limits.ts';
import type { Callable } from './python/callable.ts';
import { positionIn } from './runtime/output.ts';
import type { Program } from './runtime/template.ts';
import { normalizeNewlines, tokenize } from './syntax/lexer.ts';
import { DEFAULT_SYNTAX } from './syntax/options.ts';
import { parse } from './syntax/parser.ts';
import { SyntaxFault } from './syntax/tokens.ts';
import type { Extensions, Syntax, Tag, TemplateSource } from './types.ts';

function byName(...groups: (readonly Callable[] | undefined)[]): Map<string, Callable> {
  return new Map(groups.flatMap((group) => group ?? []).map((callable) => [callable.name, callable]));
}

/** Jinja with a host's additions. Keep one for the life of a process: it holds the compiled templates. */
export class Dialect {
  readonly extensions: Extensions;
  readonly filters: ReadonlyMap<string, Callable>;
  readonly tests: ReadonlyMap<string, Callable>;
  readonly globals: Dict;
  private readonly tags: ReadonlyMap<string, Tag>;
  private readonly programs = new TextCache<Program>(LIMITS.cachedTemplates, LIMITS.cachedCharacters);

  constructor(extensions: Extensions = {}) {
    this.extensions = extensions;
    this.filters = byName(TEXT_FILTERS, HTML_FILTERS, SEQUENCE_FILTERS, VALUE_FILTERS, extensions.filters);
    this.tests = byName(TESTS, extensions.tests);
    this.globals = new Dict(byName(GLOBALS, extensions.globals));
    this.tags = new Map(Object.entries(extensions.tags ?? {}));
  }

  compile(template: TemplateSource, syntax: Syntax): Program {
    // No decoded text holds a lone surrogate.
    const prefix = syntax === DEFAULT_SYNTAX ? '' : `\ud800${JSON.stringify(Object.values(syntax))}`;
    return this.programs.get(prefix + template.source, () => this.build(template, syntax));
  }

  private build(template: TemplateSource, syntax: Syntax): Program {
    const source = normalizeNewlines(template.source);
    try {
      return { source, ...compileProgram(parse(tokenize(source, syntax), this.tags), this) };
    } catch (error) {
      // A chain of thousands of operators or filters exhausts the stack without any nesting.
      const fault = error instanceof RangeError ? new SyntaxFault('an expression is too long to compile', 0) : error;
      if (!(fault instanceof SyntaxFault)) throw error;
      throw new SourceError(fault.message, positionIn({ source, file: template.file }, fault.at), source);
    }
  }
}
