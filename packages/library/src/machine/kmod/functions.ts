import { defineFunction, param } from '@brine/plugin';
import { lineParam } from '../config-files.ts';
import { availableModules, load, loadedModules, lsmod, nameOf, persistentModules, unload } from './modules.ts';

export const kmodFunctions = [
  defineFunction({
    name: 'kmod.available',
    doc: 'Lists the modules of the running kernel, including those built into it.',
    params: {},
    run: availableModules,
  }),
  defineFunction({
    name: 'kmod.check_available',
    doc: 'Tells whether the running kernel has a module.',
    params: { mod: param.text() },
    run: (_, { mod }) => availableModules().includes(nameOf(mod)),
  }),
  defineFunction({
    name: 'kmod.lsmod',
    doc: 'Lists the loaded modules with their sizes and users.',
    params: {},
    run: lsmod,
  }),
  defineFunction({
    name: 'kmod.mod_list',
    doc: 'Lists the names of the loaded modules or, with `only_persist`, of those that are loaded at boot.',
    params: { only_persist: param.flag(false) },
    run: (context, { only_persist }) => (only_persist ? persistentModules(context) : loadedModules(context)),
  }),
  defineFunction({
    name: 'kmod.is_loaded',
    doc: 'Tells whether a module is loaded.',
    params: { mod: param.text() },
    run: (context, { mod }) => loadedModules(context).includes(nameOf(mod)),
  }),
  defineFunction({
    name: 'kmod.load',
    doc: 'Loads a module, and lists all that this loaded. With `persist`, it is loaded at boot too.',
    params: { mod: lineParam(), persist: param.flag(false) },
    run: (context, { mod, persist }) => load(context, mod, persist),
  }),
  defineFunction({
    name: 'kmod.remove',
    doc: 'Unloads a module. With `persist`, its line in the boot file is commented out, or blanked if `comment` is False.',
    params: { mod: param.text(), persist: param.flag(false), comment: param.flag(true) },
    run: (context, { mod, persist, comment }) => unload(context, mod, persist, comment),
  }),
];
