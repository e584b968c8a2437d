import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, textAt } from '@brine/values';
import { packageProviders } from '../pkg/providers.ts';
import { serviceProviders } from '../service/providers.ts';
import { dormantSystemd, systemd } from '../service/systemd.ts';

/** Salt's file for each module that is not named after it. */
const FILES: Readonly<Record<string, string>> = {
  cmd: 'cmdmod',
  group: 'groupadd',
  ini: 'ini_manage',
  locale: 'localemod',
  log: 'logmod',
  random: 'mod_random',
  shadow: 'linux_shadow',
  sys: 'sysmod',
  sysctl: 'linux_sysctl',
  user: 'useradd',
  virtualenv: 'virtualenv_mod',
};

/** One provider here stands for several of Salt's, which go by distribution. */
function serviceFile(context: Context): string {
  const chosen = serviceProviders.of(context);
  if (chosen === systemd) return 'systemd_service';
  if (/^(Debian|Raspbian|Devuan)$/.test(textAt(context.grains, 'os') ?? '')) return 'debian_service';
  if (chosen === dormantSystemd) return 'systemd_service';
  return context.grains.get('os_family') === 'RedHat' ? 'rh_service' : 'linux_service';
}

function fileOf(context: Context, module: string): string {
  if (module === 'service') return serviceProviders.unless()(context) ? '' : serviceFile(context);
  if (module === 'pkg')
    return packageProviders.unless()(context) ? '' : (packageProviders.of(context).modules[0] ?? '');
  if (!context.functions.names().some((name) => name.startsWith(`${module}.`))) return '';
  return Object.hasOwn(FILES, module) ? (FILES[module] as string) : module;
}

export const provider = defineFunction({
  name: 'test.provider',
  doc: "Gives Salt's name for what serves a module on this host, such as `aptpkg` for `pkg`, or empty text if nothing does.",
  params: { module: param.text() },
  run: (context, { module }) => fileOf(context, module),
});

export const providers = defineFunction({
  name: 'test.providers',
  doc: 'Gives each module under the name of what serves it, such as `aptpkg: pkg`.',
  params: {},
  run(context) {
    const modules = new Set(context.functions.names().map((name) => name.slice(0, name.indexOf('.'))));
    return new Dict([...modules].map((module) => [fileOf(context, module), module] as const).filter(([file]) => file));
  },
});
