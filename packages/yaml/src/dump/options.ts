export type ScalarStyle = "'" | '"' | '|' | '>';

/** The arguments of PyYAML's `dump`. The defaults are those of Salt's `safe_dump`. */
export interface YamlOptions {
  /** True for brackets, false for indentation. By default only collections of scalars get brackets. */
  readonly defaultFlowStyle?: boolean | null | undefined;
  readonly defaultStyle?: ScalarStyle | null | undefined;
  /** From 2 to 9; anything else means 2. */
  readonly indent?: number | null | undefined;
  /** The column after which a line wraps: 80 unless set, and never if negative. */
  readonly width?: number | null | undefined;
  /** True unless set. Keys that have no order stay as they are, and so do those of a dict marked `ordered`. */
  readonly sortKeys?: boolean | undefined;
  /** Has `sortKeys` apply to dicts marked `ordered` too. */
  readonly sortOrderedDicts?: boolean | undefined;
  /** True unless set. When false, all but ASCII is escaped. */
  readonly allowUnicode?: boolean | undefined;
  /** True unless set: a collection that appears twice is written once, with an anchor. */
  readonly anchors?: boolean | undefined;
  readonly explicitStart?: boolean | undefined;
  readonly explicitEnd?: boolean | undefined;
  readonly canonical?: boolean | undefined;
  readonly lineBreak?: '\n' | '\r' | '\r\n' | undefined;
}
