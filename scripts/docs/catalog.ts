import { readFileSync } from 'node:fs';
import { subjects } from '@brine/library';
import { type Declaration, Registry } from '@brine/plugin';
import { runners } from '@brine/runner';

/** Salt's folders for execution modules, state modules and runner modules. */
export type Kind = 'modules' | 'states' | 'runners';

export interface Entry {
  /** Without the module's name. It may be an alias. */
  readonly name: string;
  readonly declaration: Declaration;
}

export interface SaltModule {
  readonly salt: string;
  /** Each function's signatures, one for each provider that differs, as scripts/record/signatures.py writes them. */
  readonly functions: Readonly<Record<string, readonly string[]>>;
}

export interface Module {
  readonly kind: Kind;
  readonly name: string;
  readonly entries: Entry[];
  readonly inSalt: SaltModule | undefined;
}

export function saltModules(): Record<string, SaltModule> {
  return JSON.parse(readFileSync(new URL('../../fixtures/signatures.json', import.meta.url), 'utf8'));
}

/** Everything that Brine declares, by kind and then by name. */
export function declaredModules(): Module[] {
  const declared: [Kind, readonly Declaration[]][] = [
    ['states', subjects.flatMap(({ states = [] }) => states)],
    ['modules', subjects.flatMap(({ functions }) => functions)],
    ['runners', runners],
  ];
  const salt = saltModules();
  const modules = new Map<string, Module>();
  for (const [kind, declarations] of declared) {
    const registry = new Registry(declarations);
    for (const fullName of registry.names()) {
      const [name = '', functionName = ''] = fullName.split('.');
      const key = `${kind}/${name}`;
      const module = modules.get(key) ?? { kind, name, entries: [], inSalt: salt[key] };
      module.entries.push({ name: functionName, declaration: registry.get(fullName) as Declaration });
      modules.set(key, module);
    }
  }
  return [...modules.values()];
}

export function positionalNames({ params }: Declaration): string[] {
  const entries = Object.entries(params);
  const end = entries.findIndex(([, { role }]) => role !== 'named');
  return entries.slice(0, end < 0 ? undefined : end).map(([name]) => name);
}

export function saltPositionalNames(signature: string): string[] {
  return signature.split('*', 1).join('').split(' ').filter(Boolean);
}
