import { basename, dirname } from 'node:path';
import type { Use } from './findings.ts';
import { lineCounter } from './scan-sls.ts';

/** Examples in docstrings and comments are not uses. */
function codeOf(source: string): string {
  return source
    .replace(/("""|''').*?\1|^[ \t]*#[^\n]*/gs, (text) => text.replace(/[^\n]+/g, ''))
    .replace(/^[ \t]*#.*/gm, '');
}

/** What Python code imports of Salt, and the functions and states that it calls. */
export function pythonUses(source: string, isModule: (name: string) => boolean): Use[] {
  const code = codeOf(source);
  const lineAt = lineCounter(code);
  const USE =
    /^[ \t]*(?:import +([^\n#]+)|from +(salt[\w.]*) +import +(\([^)]*\)|[^\n#]+))|__(salt|states)__\[\s*['"](\w+\.\w+)['"]\s*\]/gm;
  return [...code.matchAll(USE)].flatMap(({ 1: modules, 2: from, 3: members, 4: table, 5: called, index }): Use[] => {
    const line = lineAt(index);
    if (called) return [{ kind: table === 'salt' ? 'function' : 'state', name: called, line }];
    const listed = (modules ?? members ?? '').split(',').flatMap((part) => /[\w.*]+/.exec(part) ?? []);
    // What is taken from a package is a module itself.
    const names = from ? listed.map((name) => (isModule(from) ? from : `${from}.${name}`)) : listed;
    return names.filter((name) => /^salt(?:\.|$)/.test(name)).map((name) => ({ kind: 'import', name, line }));
  });
}

/** The full names of the functions that an extension's file defines. */
export function definedNames(path: string, source: string): string[] {
  const code = codeOf(source);
  const file = basename(path) === '__init__.py' ? basename(dirname(path)) : basename(path, '.py');
  const module =
    /^__virtualname__\s*=\s*['"](\w+)/m.exec(code)?.[1] ??
    /^def __virtual__\(.*\n(?:[ \t].*\n|\n)*?\s+return ['"](\w+)['"]/m.exec(code)?.[1] ??
    file;
  const aliases = /^__func_alias__\s*=\s*\{([^}]*)\}/m.exec(code)?.[1] ?? '';
  const names = [...code.matchAll(/^(?:def +([a-z]\w*)|([a-z]\w*) *=)/gm), ...aliases.matchAll(/:\s*['"](\w+)/g)];
  return names.map((match) => `${module}.${match[1] ?? match[2]}`);
}
