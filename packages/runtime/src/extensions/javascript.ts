import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { types } from 'node:util';
import { compileFunction } from 'node:vm';
import { type AnyFunction, CommandError, type Declaration, type ExtensionKind } from '@brine/plugin';
import * as api from './plugin-api.ts';

const API = 'brine-salt/plugin';
const WRAPPER = ['exports', 'require', 'module', '__filename', '__dirname'];

/**
 * Loads JavaScript plugins for one job. Node's own loader would keep a file's first version for good, and would look
 * for the API on disk, where there may be none, or another copy with other classes.
 */
export class PluginLoader {
  private readonly modules = new Map<string, { exports: unknown }>();

  /** The definitions among a file's exports. */
  definitionsIn(path: string, kind: ExtensionKind): Declaration[] {
    const wanted = kind === 'states' ? 'plan' : 'invoke';
    const exported = this.load(path);
    const definitions = [exported, ...Object.values(exported ?? {})]
      .flat()
      .filter((each): each is Declaration => typeof each === 'object' && each !== null && wanted in each);
    // A file in `_utils` may be there only to be required.
    if (definitions.length === 0 && kind !== 'utils') {
      const maker = { states: 'defineState', runners: 'defineRunner' }[kind as string] ?? 'defineFunction';
      throw new CommandError(`It exports nothing that was made by ${maker}`);
    }
    return [...new Set(definitions)].map((each) => {
      if (!/^\w+\.\w+$/.test(each.name))
        throw new CommandError(`The name '${each.name}' is not like 'module.function'`);
      if (Object.values(each).some((member) => types.isAsyncFunction(member)))
        throw new CommandError(`${each.name} is async, and a plugin must be synchronous`);
      const { invoke } = each as Partial<AnyFunction>;
      // A body without a `return` gives None.
      const returning: Partial<AnyFunction> = invoke ? { invoke: (...call) => invoke(...call) ?? null } : {};
      return { ...each, ...returning, instant: false, origin: { path, language: 'JavaScript' } } as AnyFunction;
    });
  }

  private load(path: string): unknown {
    const known = this.modules.get(path);
    if (known) return known.exports;
    const module = { exports: {} };
    this.modules.set(path, module);
    const nodeRequire = createRequire(path);
    const require = (specifier: string): unknown => {
      if (specifier === API) return api;
      const target = specifier.startsWith('.') ? nodeRequire.resolve(specifier) : '';
      return /\.c?js$/.test(target) ? this.load(target) : nodeRequire(specifier);
    };
    try {
      compileFunction(readFileSync(path, 'utf8'), WRAPPER, { filename: path }).call(
        module.exports,
        ...[module.exports, require, module, path, dirname(path)],
      );
    } catch (error) {
      throw new CommandError(withPlace(error, path));
    }
    return module.exports;
  }
}

function withPlace(error: unknown, path: string): string {
  const stack = (error instanceof Error && error.stack) || '';
  const line = /^\d+/.exec(stack.split(`${path}:`)[1] ?? '')?.[0];
  const isModule = /Cannot use import statement|Unexpected token 'export'/.test(String(error));
  return `${line ? `line ${line}: ` : ''}${error}${isModule ? '. A plugin is a CommonJS module: use require().' : ''}`;
}
