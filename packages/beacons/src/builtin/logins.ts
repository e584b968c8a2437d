// wtmp holds logins and logouts, and btmp failed logins, both as `struct utmp`.
import { findGroup } from '@brine/host';
import { Dict, dict, dictAt, numberAt, repr, str, textAt, truthy, type Value } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';
import { strayKeys } from '../entry.ts';
import { follow, isUnchanged } from './follow.ts';
import { isWithin, parseMoment } from './time-range.ts';

/** On arm64, glibc's session and times have 64 bits. */
const [RECORD_BYTES, SECONDS_AT] = process.arch === 'arm64' ? [400, 344] : [384, 340];
const [USER_PROCESS, DEAD_PROCESS] = [7, 8];
const SECTIONS = { users: 'User', groups: 'Group', defaults: 'Defaults' };

/** Salt's last three names are each one field early, so that `addr` holds the time. Reactors depend on it. */
function decode(record: Buffer): Dict {
  const text = (start: number, end: number): string => record.toString('utf8', start, end).replace(/\0.*/s, '');
  return dict({
    ...{ type: record.readInt16LE(0), PID: record.readInt32LE(4), line: text(8, 40), inittab: text(40, 44) },
    ...{ user: text(44, 76), hostname: text(76, 332), exit_status: record.readInt16LE(332) },
    ...{ session: record.readInt16LE(334), time: record.readInt32LE(336), addr: record.readInt32LE(SECONDS_AT) },
  });
}

/** A logout does not name its user, so each terminal's is remembered. */
function addAction(event: Dict, settings: Dict, memory: Dict): void {
  const types = dictAt(settings, 'ut_type') ?? new Dict();
  const terminal = `terminal ${textAt(event, 'line')}`;
  if (event.get('type') === (numberAt(types, 'login') ?? USER_PROCESS)) {
    memory.set(terminal, event.set('action', 'login').get('user') ?? '');
  } else if (event.get('type') === (numberAt(types, 'logout') ?? DEAD_PROCESS)) {
    event.set('action', 'logout').set('user', memory.pop(terminal) ?? event.get('user') ?? '');
  }
}

const rangeOf = (rule: Value | undefined): Value => (rule instanceof Dict ? (rule.get('time_range') ?? null) : null);

/** Tells whether a user's records are wanted now. */
function userFilter(settings: Dict): (user: string) => boolean {
  const [users = new Dict(), groups = new Dict()] = [dictAt(settings, 'users'), dictAt(settings, 'groups')];
  const members = [...groups].flatMap(([group, rule]) =>
    (findGroup(str(group))?.members ?? []).map((member) => [member, rule] as const),
  );
  const rules = new Map([...members.reverse(), ...[...users].map(([user, rule]) => [str(user), rule] as const)]);
  return (user) => {
    if (users.size + groups.size > 0 && !rules.has(user)) return false;
    const range = [rules.get(user), settings.get('defaults')].map(rangeOf).find(truthy);
    return !(range instanceof Dict) || isWithin(range, new Date());
  };
}

function rangeFault(module: string, range: Value): string | undefined {
  const subject = `The time_range parameter for ${module} beacon`;
  if (!truthy(range)) return undefined;
  if (!(range instanceof Dict && range.has('start') && range.has('end'))) {
    return `${subject} must contain start & end options.`;
  }
  const odd = [range.get('start') ?? null, range.get('end') ?? null].find((end) => !parseMoment(end, new Date()));
  if (odd === undefined) return undefined;
  return `${subject} must hold times such as 8am, '16:30' or 2030-09-22 3pm, not ${repr(odd)}.`;
}

function faultIn(module: string, settings: Dict): string | undefined {
  for (const [key, label] of Object.entries(SECTIONS).filter(([key]) => settings.has(key))) {
    const section = dictAt(settings, key);
    if (!section) return `${label} configuration for ${module} beacon must be a dictionary.`;
    const rules = key === 'defaults' ? [section] : section.values();
    const fault = rules.map((rule) => rangeFault(module, rangeOf(rule))).find(Boolean);
    if (fault) return fault;
  }
  return undefined;
}

export function loginRecords(module: 'wtmp' | 'btmp', path: string): WorkerBeacon {
  return {
    takesBaseline: true,
    fault: (settings) => faultIn(module, settings),
    warnings: (settings) => strayKeys(settings, ...Object.keys(SECTIONS), ...(module === 'wtmp' ? ['ut_type'] : [])),
    hasNoNews: (_settings, memory) => isUnchanged(path, memory),
    poll(context, { name, settings }, memory) {
      const eventsIn = (bytes: Buffer): Dict[] => {
        const count = bytes.length / RECORD_BYTES;
        const events = Array.from({ length: count }, (_, index) => decode(bytes.subarray(index * RECORD_BYTES)));
        if (module === 'wtmp') for (const event of events) addAction(event, settings, memory);
        const isWanted = userFilter(settings);
        return events.filter((event) => isWanted(textAt(event, 'user') ?? ''));
      };
      const wholeLength = ({ length }: Buffer): number => length - (length % RECORD_BYTES);
      const warn = (message: string): void => context.log.warning(`Beacon ${name}: ${message}`);
      return follow(path, memory, { wholeLength, eventsIn }, warn);
    },
  };
}
