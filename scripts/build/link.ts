// esbuild splits code only into ES modules, which Node 20 loads slowly, never synchronously, and without a code cache.
// So each becomes a function that takes its imports from the launcher and returns its exports.

/** Marks an `import()` whose module is wanted at once. */
export const IMPORT_NOW = '__importNow';

const STATIC_IMPORT = /\bimport\s*(?:([\w$*{][\w$*{},\s]*?)\s*from\s*)?"([^"\n]+)";/g;
const DYNAMIC_IMPORT = new RegExp(String.raw`(${IMPORT_NOW}\(\s*)?\bimport\(\s*"([^"\n]+)"\s*\)`, 'g');
const EXPORTS = /\bexport\s*(?:\{([\w$,\s]*)\}|default\s+([\w$]+\(\)));\s*$/;

/** `imports` gives, for each path that the module imports, the index of its piece; undefined if it is not bundled. */
export function linkable(text: string, imports: ReadonlyMap<string, number | undefined>): string {
  // Imports become copies, which would miss a later assignment. A deferred package is ready before it is exported.
  const required = /__esm\(\{"(?!piece:)([^"]+)"/.exec(text)?.[1];
  if (required) throw new Error(`${required} is an ES module that require() loads. Use import() for it.`);
  const loading = (path: string): string =>
    imports.get(path) === undefined ? `require("${path}")` : `__load(${imports.get(path)})`;
  const head: string[] = [];
  const body = text
    .replace(STATIC_IMPORT, (whole, clause: string | undefined, path: string) => {
      if (!imports.has(path)) return whole;
      head.push(clause ? `var ${bindings(clause, loading(path))};` : `${loading(path)};`);
      return '';
    })
    .replace(DYNAMIC_IMPORT, (whole, now: string | undefined, path: string) => {
      if (!imports.has(path)) return whole;
      const module = imports.get(path) === undefined ? `(m=>({...m,default:m}))(${loading(path)})` : loading(path);
      return now ? `(${module}` : `(async()=>${module})()`;
    })
    .replace(EXPORTS, (_, names: string | undefined, only: string | undefined) =>
      only ? `return{default:${only}}` : `return{${names?.replace(/([\w$]+)\s+as\s+([\w$]+)/g, '$2:$1')}}`,
    );
  return `"use strict";${head.join('')}${body}\n;return{}`;
}

/** A default import is the whole module, as it is for every one that is not bundled. */
function bindings(clause: string, module: string): string {
  const parts = clause.match(/\{[^}]*\}|[^,{\s][^,{]*/g) ?? [];
  return parts.map((part) => `${part.replace(/^\*\s*as\s/, '').replace(/\sas\s/g, ':')}=${module}`).join(',');
}
