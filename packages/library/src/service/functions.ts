import { type Context, defineFunction, param } from '@brine/plugin';
import { compareText, compileGlob, Dict, hasGlob } from '@brine/values';
import type { Action } from './provider.ts';
import { providerOf, withoutProvider as unavailable } from './providers.ts';

export const UNMASK_PARAMS = { unmask: param.flag(false), unmask_runtime: param.flag(false) };
const name = param.text();
const root = param.text(null);

export function sortedNames(names: readonly string[]): string[] {
  return [...new Set(names)].sort(compareText);
}

/** A change that did not work also fails the job. */
function reported(context: Context, worked: boolean): boolean {
  if (!worked) context.job.retcode = 1;
  return worked;
}

function defineControl(action: Action, doc: string) {
  return defineFunction({
    name: `service.${action.replace('-', '_')}`,
    doc: `${doc} With systemd, \`no_block\` returns as soon as the job is queued.`,
    unavailable,
    params: {
      name,
      no_block: action === 'force-reload' ? param.flag(true) : param.flag(null),
      ...(action === 'stop' ? {} : UNMASK_PARAMS),
    },
    run: (context, args) => reported(context, providerOf(context).control(context, action, args.name, args)),
  });
}

function defineListing(which: 'all' | 'enabled' | 'disabled', doc: string) {
  return defineFunction({
    name: `service.get_${which}`,
    doc,
    unavailable,
    params: { root },
    run: (context, args) => sortedNames(providerOf(context).list(context, which, args)),
  });
}

const status = defineFunction({
  name: 'service.status',
  doc: "Tells whether a service is running; a glob gives a dictionary. Without systemd, `sig` is a regular expression to look for in processes' command lines instead of asking the init script.",
  unavailable,
  params: { name, sig: param.text(null) },
  run(context, { name, sig }) {
    const provider = providerOf(context);
    if (!hasGlob(name)) return provider.isRunning(context, name, sig);
    const names = sortedNames(provider.list(context, 'all', {})).filter(compileGlob(name));
    return new Dict(names.map((each) => [each, provider.isRunning(context, each, sig)]));
  },
});

function defineExistence(word: string, expected: boolean, doc: string) {
  return defineFunction({
    name: `service.${word}`,
    doc,
    unavailable,
    params: { name },
    run: (context, args) => providerOf(context).exists(context, args.name) === expected,
  });
}

function defineBootQuestion(word: string, expected: boolean, doc: string) {
  return defineFunction({
    name: `service.${word}`,
    doc,
    unavailable,
    params: { name, root, kwargs: param.ignoredKeywords() },
    run: (context, args) => providerOf(context).isEnabled(context, args.name, args) === expected,
  });
}

const enable = defineFunction({
  name: 'service.enable',
  doc: 'Makes a service start at boot.',
  unavailable,
  params: { name, no_block: param.flag(false), ...UNMASK_PARAMS, root, kwargs: param.ignoredKeywords() },
  run: (context, args) => reported(context, providerOf(context).setEnabled(context, args.name, true, args)),
});

const disable = defineFunction({
  name: 'service.disable',
  doc: 'Keeps a service from starting at boot.',
  unavailable,
  params: { name, no_block: param.flag(false), root, kwargs: param.ignoredKeywords() },
  run: (context, args) => reported(context, providerOf(context).setEnabled(context, args.name, false, args)),
});

export const serviceFunctions = [
  defineControl('start', 'Starts a service.'),
  defineControl('stop', 'Stops a service.'),
  defineControl('restart', 'Restarts a service.'),
  defineControl('reload', 'Has a service read its configuration again.'),
  defineControl('force-reload', 'Reloads a service, or restarts one that cannot reload.'),
  defineListing('all', 'Lists every service.'),
  defineListing('enabled', 'Lists the services that start at boot.'),
  defineListing('disabled', 'Lists the services that do not start at boot.'),
  defineExistence('available', true, 'Tells whether a service exists.'),
  defineExistence('missing', false, 'Tells whether there is no such service.'),
  defineBootQuestion('enabled', true, 'Tells whether a service starts at boot.'),
  defineBootQuestion('disabled', false, 'Tells whether a service does not start at boot.'),
  status,
  enable,
  disable,
];
