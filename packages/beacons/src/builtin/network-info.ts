import { Dict, dict, dictAt, int, str, type Value } from '@brine/values';
import type { DaemonBeacon } from '../beacon.ts';
import { must, strayKeys } from '../entry.ts';
import { figureOf, isFigure, procText } from './figures.ts';

/** Each counter, and its place among the figures of /proc/net/dev. */
const COUNTERS = [
  ['bytes_sent', 8],
  ['bytes_recv', 0],
  ['packets_sent', 9],
  ['packets_recv', 1],
  ['errin', 2],
  ['errout', 10],
  ['dropin', 3],
  ['dropout', 11],
] as const;
const KEYS = ['type', ...COUNTERS.map(([name]) => name)];

const interfacesOf = (settings: Dict): Dict => dictAt(settings, 'interfaces') ?? new Dict();

function ruleFault(rule: Value): string | undefined {
  if (!(rule instanceof Dict)) return must('network_info', 'be a list of dictionaries');
  if (!KEYS.some((key) => rule.has(key))) return 'Invalid configuration item in Beacon configuration.';
  const wrong = COUNTERS.find(([name]) => rule.has(name) && !isFigure(rule.get(name)));
  return wrong && must('network_info', `give ${wrong[0]} a number`);
}

function ruleWarnings(rule: Value): string[] {
  const type = str((rule as Dict).get('type') ?? 'equal');
  const odd = type === 'equal' || type === 'greater' ? [] : [`The type '${type}' is taken as 'equal'.`];
  return [...strayKeys(rule, ...KEYS), ...odd];
}

function readCounters(): Map<string, Dict> {
  return new Map(
    [...procText('net/dev').matchAll(/^ *(\S+): *(\d.*)$/gm)].map(([, name = '', line = '']) => {
      const figures = line.split(/ +/);
      return [name, new Dict(COUNTERS.map(([counter, place]) => [counter, int(BigInt(figures[place] ?? 0))]))];
    }),
  );
}

function isMet(rule: Dict, counters: Dict): boolean {
  return COUNTERS.some(([name]) => {
    const [count, limit] = [figureOf(counters.get(name)), Math.trunc(figureOf(rule.get(name)))];
    return rule.get('type') === 'greater' ? count > limit : count === limit;
  });
}

export const networkInfo: DaemonBeacon = {
  fault: (settings) =>
    settings.has('interfaces') && !dictAt(settings, 'interfaces')
      ? must('network_info', 'give interfaces as a dictionary')
      : interfacesOf(settings).values().map(ruleFault).find(Boolean),
  warnings: (settings) => [
    ...strayKeys(settings, 'interfaces'),
    ...interfacesOf(settings).values().flatMap(ruleWarnings),
  ],
  open: (settings) => ({
    async poll() {
      const all = readCounters();
      return [...interfacesOf(settings)].flatMap(([name, rule]) => {
        const counters = all.get(str(name));
        return counters && isMet(rule as Dict, counters) ? [dict({ interface: name, network_info: counters })] : [];
      });
    },
  }),
};
