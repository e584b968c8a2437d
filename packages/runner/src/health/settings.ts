import { OptionError } from '@brine/host';
import { Dict, didYouMean, numberAt, str, textsAt, type Value } from '@brine/values';
import type { Severity } from './records.ts';

type Setting = number | boolean | string | string[];
type Section = Readonly<Record<string, Setting>>;
type Read<Defaults> = { readonly [Key in keyof Defaults]: Defaults[Key] extends never[] ? string[] : Defaults[Key] };

/** A timer cannot be set much further ahead than three weeks. */
const MAX_INTERVAL_SECONDS = 86_400;

const PACE = { check_interval: 10, report_interval: 60, ping_interval: 60, ping_timeout: 30, ping_sample: 20 };

/** An alert fires when its condition has held for `after` seconds, and ends when it has not for `clear_after`. */
const common = { enabled: true, severity: 'warning' as Severity, after: 0, clear_after: 0 };
const critical = { ...common, severity: 'critical' as Severity };

const ALERTS = {
  minions_down: { ...common, after: 120, count: 1, critical_percent: 50, ignore: [] },
  masters_down: { ...critical, ignore: [] },
  keys_pending: { ...common, after: 900, ignore: [] },
  states_failing: { ...common, count: 1, forget_after: 86_400, ignore: [] },
  minions_drifted: { ...common, ignore: [] },
  slow_pings: { ...common, after: 90, seconds: 2 },
  workers_saturated: { ...critical, clear_after: 60, seconds: 10 },
  returner_lag: { ...common, seconds: 120 },
  returner_loss: { ...critical, clear_after: 900 },
  reactor_backlog: { ...common, after: 60, clear_after: 60, events: 500 },
  low_disk: { ...critical, clear_after: 60, free_percent: 5, free_mb: 500 },
  clock_skew: { ...common, seconds: 30, ignore: [] },
};

export type AlertName = keyof typeof ALERTS;
export type AlertSettings = { readonly [Name in AlertName]: Read<(typeof ALERTS)[Name]> };
export type HealthSettings = Read<typeof PACE> & { readonly alerts: AlertSettings };

/** The `health` option. Throws `OptionError`. */
export function readHealthSettings(opts: Dict): HealthSettings {
  const given = sectionOf('health', opts.get('health'), [...Object.keys(PACE), 'alerts']);
  const pace = readSection('health', given, PACE);
  for (const [key, value] of Object.entries(pace)) {
    if (value <= 0 || value > MAX_INTERVAL_SECONDS)
      throw fault(`health.${key}`, `above 0, and at most ${MAX_INTERVAL_SECONDS}`);
  }
  const chosen = sectionOf('health.alerts', given.get('alerts'), Object.keys(ALERTS));
  const alerts = Object.entries(ALERTS).map(([name, defaults]) => {
    const [path, entry] = [`health.alerts.${name}`, chosen.get(name)];
    const section = typeof entry === 'boolean' ? new Dict([['enabled', entry]]) : entry;
    const settings = readSection(path, sectionOf(path, section, Object.keys(defaults)), defaults);
    if (!['warning', 'critical'].includes(settings.severity)) throw fault(`${path}.severity`, 'warning or critical');
    return [name, settings];
  });
  return { ...pace, alerts: Object.fromEntries(alerts) };
}

function fault(path: string, expected: string): OptionError {
  return new OptionError(path.split('.'), `The option '${path}' must be ${expected}`);
}

/** A mapping within an option, which may be left out, and may have only these keys. */
export function sectionOf(path: string, given: Value | undefined, keys: readonly string[]): Dict {
  const section = given ?? new Dict();
  if (!(section instanceof Dict)) throw fault(path, `a mapping of ${keys.join(', ')}`);
  const unknown = section
    .keys()
    .map(str)
    .find((key) => !keys.includes(key));
  if (unknown === undefined) return section;
  const problem = `'${path}.${unknown}' is not an option.${didYouMean(unknown, keys)}`;
  throw new OptionError([...path.split('.'), unknown], problem);
}

/** Each setting must be of the kind that its default is. */
export function readSection<Defaults extends Section>(path: string, given: Dict, defaults: Defaults): Read<Defaults> {
  const read = (key: string, fallback: Setting): Setting => {
    const value = given.get(key) ?? null;
    if (value === null) return fallback;
    if (typeof fallback === 'number') {
      // As for other options, a number may be quoted.
      const number =
        typeof value === 'string' ? Number(value.trim() || Number.NaN) : (numberAt(given, key) ?? Number.NaN);
      if (Number.isFinite(number) && number >= 0) return number;
      throw fault(`${path}.${key}`, 'a number, zero or more');
    }
    if (Array.isArray(fallback)) {
      if ([value].flat().every((item) => typeof item === 'string')) return textsAt(given, key);
      throw fault(`${path}.${key}`, 'text or a list of text');
    }
    if (typeof value === typeof fallback) return value as Setting;
    throw fault(`${path}.${key}`, typeof fallback === 'boolean' ? 'True or False' : 'text');
  };
  const entries = Object.entries(defaults).map(([key, fallback]) => [key, read(key, fallback)]);
  return Object.fromEntries(entries);
}
