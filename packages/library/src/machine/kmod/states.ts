import { defineState, type Outcome, param, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { lineParam, linesParam } from '../config-files.ts';
import {
  type Attempt,
  availableModules,
  builtInModules,
  load,
  loadedModules,
  nameOf,
  persistentModules,
  unload,
} from './modules.ts';

const counted = (mods: readonly string[]): string => `module${mods.length > 1 ? 's' : ''} ${mods.join(', ')}`;

function describe(mods: readonly string[], condition: string): string[] {
  return mods.length === 0 ? [] : [`Kernel ${counted(mods)} ${mods.length > 1 ? 'are' : 'is'} ${condition}`];
}

const WORDING = { load: ['Loaded', 'loaded'], remove: ['Removed', 'removed'] } as const;

function changeEach(mods: readonly string[], verb: keyof typeof WORDING, change: (mod: string) => Attempt): Outcome {
  const [heading, participle] = WORDING[verb];
  const changes = new Dict();
  const done: string[] = [];
  const failures: string[] = [];
  for (const mod of mods) {
    const attempt = change(mod);
    if (typeof attempt !== 'string') changes.update(attempt.map((name) => [name, participle]));
    // An earlier module may have brought this one with it.
    if (changes.has(nameOf(mod))) done.push(mod);
    else failures.push(`Failed to ${verb} kernel module ${mod}${typeof attempt === 'string' ? `: ${attempt}` : ''}`);
  }
  const summary = done.length > 0 ? [`${heading} kernel ${counted(done)}`] : [];
  return { result: failures.length === 0, changes, comment: [...summary, ...failures].join('\n') };
}

const present = defineState({
  name: 'kmod.present',
  doc: 'Keeps a kernel module, or those in `mods`, loaded. With `persist`, they are loaded at boot too.',
  params: { name: lineParam(), persist: param.flag(false), mods: linesParam(null) },
  plan: (context, { name, persist, mods }) =>
    guarded(() => {
      const wanted = mods ?? [name];
      const [loaded, listed] = [[...loadedModules(context), ...builtInModules()], persistentModules(context)];
      const isSettled = (mod: string): boolean =>
        loaded.includes(nameOf(mod)) && (!persist || listed.includes(nameOf(mod)));
      const settled = describe(wanted.filter(isSettled), 'already present');
      const missing = wanted.filter((mod) => !isSettled(mod));
      if (missing.length === 0) return succeeded(settled.join());
      return {
        comment: [...settled, ...describe(missing, 'set to be loaded')].join('\n'),
        apply() {
          const available = availableModules();
          const unknown = missing.filter((mod) => !available.includes(nameOf(mod)));
          const loadable = missing.filter((mod) => !unknown.includes(mod));
          const { result, changes, comment } = changeEach(loadable, 'load', (mod) => load(context, mod, persist));
          const lines = [...settled, ...describe(unknown, 'unavailable'), comment].filter(Boolean);
          return { result: result && unknown.length === 0, changes, comment: lines.join('\n') };
        },
      };
    }),
});

const absent = defineState({
  name: 'kmod.absent',
  doc: 'Keeps a kernel module, or those in `mods`, unloaded. With `persist`, they are taken out of the boot file too.',
  params: { name: param.text(), persist: param.flag(false), comment: param.flag(true), mods: param.texts(null) },
  plan: (context, { name, persist, comment, mods }) =>
    guarded(() => {
      const unwanted = mods ?? [name];
      const known = [...loadedModules(context), ...(persist ? persistentModules(context) : [])];
      const found = unwanted.filter((mod) => known.includes(nameOf(mod)));
      if (found.length === 0) return succeeded(describe(unwanted, 'already removed').join());
      return {
        comment: describe(found, 'set to be removed').join(),
        apply: () => changeEach(found, 'remove', (mod) => unload(context, mod, persist, comment)),
      };
    }),
});

export const kmodStates = [present, absent];
