import type { Dict, PyObject, SourceError, SourcePosition, Value } from '@brine/values';
import type { Callable } from './python/callable.ts';

/** Everything that decides how a template's text is cut into tokens. */
export interface Syntax {
  readonly blockStart: string;
  readonly blockEnd: string;
  readonly variableStart: string;
  readonly variableEnd: string;
  readonly commentStart: string;
  readonly commentEnd: string;
  readonly lineStatementPrefix: string | null;
  readonly lineCommentPrefix: string | null;
  readonly trimBlocks: boolean;
  readonly lstripBlocks: boolean;
  readonly newlineSequence: string;
  readonly keepTrailingNewline: boolean;
}

/** A statement that a host adds to the language. */
export type Tag =
  /** `{% TAG path as name [with context] %}` imports a template and passes the module through a filter. */
  | { readonly kind: 'import'; readonly filter: string }
  /** `{% TAG as target %}...{% END %}` passes the rendered body through a filter. */
  | { readonly kind: 'capture'; readonly end: string; readonly filter: string }
  /** `{% TAG as label %}...{% END %}` runs its body in the enclosing scope and reports how long it took. */
  | {
      readonly kind: 'timed';
      readonly end: string;
      report(label: Value, seconds: number, context: CallContext): void;
    };

export interface PrintSite {
  /** Whether what is printed goes straight to the result, where no template can read it again. */
  readonly isFinal: boolean;
  position(): SourcePosition;
}

/** What a host adds to Jinja. Filters, tests and globals go by their names, and replace built-in ones. */
export interface Extensions {
  readonly filters?: readonly Callable[];
  readonly tests?: readonly Callable[];
  readonly globals?: readonly Callable[];
  readonly tags?: Readonly<Record<string, Tag>>;
  /** Replaces a value that `{{ }}` is about to print. Strings, integers, booleans and None skip it. */
  finalize?(value: Value, site: PrintSite): Value;
  /** Attributes for objects from lower packages, such as the methods of a date. */
  attribute?(object: PyObject, name: string): Value | undefined;
}

export interface TemplateSource {
  readonly source: string;
  /** The name that errors show. */
  readonly file: string;
}

export interface Loader {
  /** Called once for each name in a rendering, just before the template first runs. Undefined means not found. */
  load(name: string, globals: Dict): TemplateSource | undefined;
  /** Turns a name as written into the name to load. `parent` is undefined in the outermost template. */
  join?(name: string, parent: string | undefined): string;
}

export interface EnvironmentOptions {
  readonly syntax?: Partial<Syntax>;
  /** Whether using an undefined value is an error. The default is true. */
  readonly strict?: boolean;
  readonly loader?: Loader;
  /**
   * Variables that every template sees. The loader may change them. The outermost template, and each one
   * imported without context, keeps the values that they had when it started.
   */
  readonly globals?: Dict;
  /** Anything that the host's own filters need; they find it in their `CallContext`. */
  readonly host?: unknown;
}

/** What a filter, test or function may ask of the template that called it. */
export interface CallContext {
  readonly host: unknown;
  readonly strict: boolean;
  readonly autoescape: boolean;
  readonly syntax: Syntax;
  readonly filters: ReadonlyMap<string, Callable>;
  readonly tests: ReadonlyMap<string, Callable>;
  readonly extensions: Extensions;
  /** A global or top-level variable. */
  resolve(name: string): Value | undefined;
  /** All global and top-level variables. */
  variables(): Dict;
}

export interface Rendering {
  readonly text: string;
  /** An error placed where the template produced `text[offset]`, with the includes that led there. */
  errorAt(offset: number, reason: string): SourceError;
}
