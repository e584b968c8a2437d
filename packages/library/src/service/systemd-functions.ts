import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dictAt, type Value } from '@brine/values';
import { sortedNames } from './functions.ts';
import { serviceProviders } from './providers.ts';
import {
  dormantSystemd,
  listing,
  masks,
  properties,
  reloadUnitFiles,
  serviceNames,
  systemd,
  unitFilesIn,
} from './systemd.ts';

const unavailable = serviceProviders.unless(systemd, dormantSystemd);
const MASK_PARAMS = { name: param.text(), runtime: param.flag(false), root: param.text(null) };
const runningRoot = param.unsupported(null, 'only the running systemd can describe a unit');

function defineMasker(word: string, masked: boolean, doc: string) {
  return defineFunction({
    name: `service.${word}`,
    doc,
    unavailable,
    params: MASK_PARAMS,
    run(context, args) {
      masks.set(context, args.name, masked, args.runtime, args);
      return true;
    },
  });
}

function readProperty(key: string, text: string): Value {
  if (!text.startsWith('{')) return ['Before', 'After', 'Wants'].includes(key) ? (text.match(/\S+/g) ?? []) : text;
  const fields = text.replace(/^\{ | \}$/g, '').split(' ; ');
  return new Dict(fields.map((field) => [field.replace(/=.*/, ''), field.slice(field.indexOf('=') + 1).trim()]));
}

function describe(context: Context, name: string): Dict {
  return new Dict([...properties(context, name)].map(([key, text]) => [key, readProperty(key, text)]));
}

export const systemdFunctions = [
  defineMasker('mask', true, 'Makes a unit impossible to start: until the next boot with `runtime`, or else for good.'),
  defineMasker('unmask', false, 'Lifts the lasting mask of a unit, or with `runtime` the passing one.'),
  defineFunction({
    name: 'service.masked',
    doc: 'Tells whether a unit is masked for good, or with `runtime` until the next boot.',
    unavailable,
    params: MASK_PARAMS,
    run: (_context, args) => masks.has(args.name, args.runtime, args),
  }),
  defineFunction({
    name: 'service.systemctl_reload',
    doc: 'Has systemd read its unit files again.',
    unavailable,
    params: {},
    run(context) {
      reloadUnitFiles(context);
      return true;
    },
  }),
  defineFunction({
    name: 'service.get_running',
    doc: 'Lists the units that are running.',
    unavailable,
    params: {},
    run(context) {
      const rows = listing(context, 'list-units', {});
      return sortedNames(serviceNames(rows.flatMap(([unit = '', , , state]) => (state === 'running' ? unit : []))));
    },
  }),
  defineFunction({
    name: 'service.get_static',
    doc: 'Lists the units that can be neither enabled nor disabled.',
    unavailable,
    params: { root: param.text(null) },
    run: (context, args) => sortedNames(unitFilesIn(context, 'static', args)),
  }),
  defineFunction({
    name: 'service.show',
    doc: "Gives a unit's properties.",
    unavailable,
    params: { name: param.text(), root: runningRoot },
    run: (context, { name }) => describe(context, name),
  }),
  defineFunction({
    name: 'service.execs',
    doc: 'Gives the program that each service starts.',
    unavailable,
    params: { root: runningRoot },
    run(context) {
      const names = sortedNames(systemd.list(context, 'all', {}));
      const programOf = (name: string): Value => dictAt(describe(context, name), 'ExecStart')?.get('path') ?? null;
      return new Dict(names.map((name) => [name, programOf(name)] as const).filter(([, path]) => path !== null));
    },
  }),
  defineFunction({
    name: 'service.offline',
    doc: 'Tells whether systemd is installed but not running.',
    unavailable,
    params: {},
    run: () => systemd.isOffline(),
  }),
];
