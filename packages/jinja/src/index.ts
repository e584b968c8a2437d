export { LIMITS } from './limits.ts';
export { Callable, define, defineWithContext, type Invoke, type Parameter } from './python/callable.ts';
export { Markup, textOf } from './python/markup.ts';
export { type Protocol, PyIterator, TemplateObject } from './python/object.ts';
export { Undefined } from './python/undefined.ts';
export type * from './types.ts';
