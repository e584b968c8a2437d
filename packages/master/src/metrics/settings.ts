import { defaultOptions } from '@brine/config';
import { type Logger, OptionError } from '@brine/host';
import { readSection, sectionOf } from '@brine/runner';
import { Dict, dictAt, equals, str } from '@brine/values';

export interface MetricsSettings {
  readonly host: string;
  readonly port: number;
  /** How many minions get series of their own. */
  readonly maxMinions: number;
}

const DEFAULTS = { enabled: false as boolean, exporter: 'otlp-http' as string, max_minions: 1000 };
const ADDRESS = { host: '127.0.0.1', port: 9464 };

/** Salt's `metrics` option. Undefined when it is off. Throws `OptionError`. */
export function readMetricsSettings(opts: Dict, log: Logger): MetricsSettings | undefined {
  const salts = dictAt(defaultOptions('master'), 'metrics') ?? new Dict();
  const given = sectionOf('metrics', opts.get('metrics'), [...salts.keys().map(str), 'max_minions']);
  const { enabled, exporter, max_minions: maxMinions } = readSection('metrics', given, DEFAULTS);
  if (!enabled) return undefined;
  if (exporter.toLowerCase() !== 'prometheus') {
    throw new OptionError(
      ['metrics', 'exporter'],
      `The option 'metrics.exporter' cannot be '${exporter}': Brine supports prometheus`,
    );
  }
  for (const [key, value] of given) {
    if (str(key) in DEFAULTS || key === 'prometheus' || equals(value, salts.get(key) ?? null)) continue;
    log.warning(`The option 'metrics.${str(key)}' has no effect in Brine`);
  }
  const path = 'metrics.prometheus';
  const { host, port } = readSection(path, sectionOf(path, given.get('prometheus'), Object.keys(ADDRESS)), ADDRESS);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new OptionError([...path.split('.'), 'port'], `The option '${path}.port' must be a port from 1 to 65535`);
  }
  return { host, port, maxMinions };
}
