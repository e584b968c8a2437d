import { existsSync } from 'node:fs';
import { Dict, dict, dictAt, equals, numberAt, str, textAt, truthy, type Value } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';
import { must, strayKeys } from '../entry.ts';

const KEYS = ['onchangeonly', 'emitatstartup', 'delay', 'uncleanshutdown', 'is_running_state'];

function ruleFault(rule: Value): string | undefined {
  if (!(rule instanceof Dict)) return must('service', 'be a list of dictionaries');
  const isOdd = truthy(rule.get('delay')) && numberAt(rule, 'delay') === undefined;
  return isOdd ? must('service', 'give delay as a number of seconds') : undefined;
}

/** Under `onchangeonly`. `known` holds the last status, and the time of a change that waits for its `delay`. */
function isNews(rule: Dict, known: Dict, running: Value): boolean {
  const isFirst = !known.has('running');
  const hasChanged = isFirst
    ? !rule.has('emitatstartup') || truthy(rule.get('emitatstartup'))
    : !equals(known.get('running') ?? null, running);
  known.set('running', running);
  if (hasChanged) known.set('since', Date.now());
  const [since, delay = 0] = [numberAt(known, 'since'), numberAt(rule, 'delay')];
  if (since === undefined || (delay > 0 && Date.now() - since < delay * 1000)) return false;
  return known.delete('since');
}

export const service: WorkerBeacon = {
  fault(settings) {
    if (!settings.has('services')) return 'Configuration for service beacon requires services.';
    const services = dictAt(settings, 'services');
    if (!services) return 'Services configuration item for service beacon must be a dictionary.';
    return services.values().map(ruleFault).find(Boolean);
  },
  warnings: (settings) => [
    ...strayKeys(settings, 'services'),
    ...(settings.get('services') as Dict).values().flatMap((rule) => strayKeys(rule, ...KEYS)),
  ],
  poll: (context, { settings }, memory) =>
    ([...(settings.get('services') as Dict)] as [Value, Dict][]).flatMap(([name, rule]) => {
      const running = context.call('service.status', [name]);
      const known = dictAt(memory, name) ?? new Dict();
      memory.set(name, known);
      if (rule.get('onchangeonly') === true && !isNews(rule, known, running)) return [];
      const only = rule.get('is_running_state');
      if (typeof only === 'boolean' && only !== running) return [];
      const leftover = truthy(running) ? undefined : textAt(rule, 'uncleanshutdown');
      const finding = dict({ running, uncleanshutdown: leftover === undefined ? undefined : existsSync(leftover) });
      return [new Dict([[name, finding]]).update(dict({ service_name: name, tag: str(name) }))];
    }),
};
