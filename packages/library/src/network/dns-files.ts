// The `dnsutil` functions that work on hosts files and zone files.
import { fieldsOf } from '@brine/grains';
import { defineFunction, param } from '@brine/plugin';
import { DateTime, Dict, dict, dictAt, listAt, str, textAt, truthy, type Value } from '@brine/values';
import { isFile } from '../file/paths.ts';
import { lineParam, readLines, rowsOf, writeLines } from '../machine/config-files.ts';

function appendAt(lists: Dict, key: string, items: readonly Value[]): void {
  lists.set(key, [...(listAt(lists, key) ?? []), ...items]);
}

function namesByAddress(text: string | string[]): Dict {
  const hosts = new Dict();
  for (const [address = '', ...names] of rowsOf(text)) {
    const commentAt = names.findIndex((name) => name.startsWith('#'));
    if (!address.startsWith('#')) appendAt(hosts, address, commentAt < 0 ? names : names.slice(0, commentAt));
  }
  return hosts;
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { '': 1, S: 1, M: 60, H: 3600, D: 86_400, W: 604_800 };

/** Salt reports nothing longer than a week. */
function toSeconds(span = ''): number {
  const parts = [...span.toUpperCase().matchAll(/(\d+)([SMHDW]?)/g)];
  const total = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 1), 0);
  return Math.min(total, 604_800);
}

function addRecord(zone: Dict, words: string[]): void {
  const origin = textAt(zone, 'ORIGIN') ?? '';
  const [owner = '', ...rest] = words[0] === 'IN' ? [origin, ...words] : words;
  const ttl = /^\d/.test(rest[0] ?? '') ? rest.shift() : undefined;
  const [type = '', first = '', second, ...more] = rest[0] === 'IN' ? rest.slice(1) : rest;
  if (type === 'SOA') {
    const [REFRESH, RETRY, EXPIRE, MINTTL] = more.slice(1).map(toSeconds);
    const names = { ORIGIN: owner, NETWORK: 'IN', SOURCE: first, CONTACT: second?.replace('.', '@') };
    zone.update(dict({ ...names, SERIAL: more[0], REFRESH, RETRY, EXPIRE, MINTTL }));
  } else if (type === 'NS' || type === 'MX') {
    appendAt(zone, type, [type === 'NS' ? first : dict({ priority: first, host: second })]);
  } else {
    const data = ttl !== undefined && (type === 'A' || type === 'AAAA') ? dict({ TARGET: first, TTL: ttl }) : first;
    zone.set(type, (dictAt(zone, type) ?? new Dict()).set(owner.endsWith('.') ? owner : `${owner}.${origin}`, data));
  }
}

function parseZone(text: string): Dict {
  const zone = new Dict();
  const joined = text
    .replace(/;.*/g, '')
    .replace(/\(([^()]*)\)/g, (_, inner: string) => ` ${fieldsOf(inner).join(' ')}`);
  for (const words of rowsOf(joined)) {
    const [first = '', value = ''] = words;
    if (first.startsWith('$')) zone.set(first.slice(1), value);
    else
      addRecord(
        zone,
        words.map((word) => (word === '@' ? (textAt(zone, 'ORIGIN') ?? word) : word)),
      );
  }
  return zone;
}

const hostsfile = param.text('/etc/hosts');

export const dnsFileFunctions = [
  defineFunction({
    name: 'dnsutil.parse_hosts',
    doc: 'Returns the names of each address in a hosts file, or in the text given as `hosts`.',
    params: { hostsfile, hosts: param.text(null) },
    run: (_, args) =>
      args.hosts || isFile(args.hostsfile)
        ? namesByAddress(args.hosts || readLines(args.hostsfile))
        : 'Error: hosts data was not found',
  }),
  defineFunction({
    name: 'dnsutil.hosts_append',
    doc: 'Adds a line to a hosts file, with those of the comma-separated `entries` that the address lacks.',
    params: { hostsfile, ip_addr: lineParam(), entries: lineParam() },
    run(_, { hostsfile: path, ip_addr, entries }) {
      const lines = readLines(path);
      const known = listAt(namesByAddress(lines), ip_addr) ?? [];
      const names = entries.split(',').filter((name) => !known.includes(name));
      if (names.length === 0) return `No additional hosts were added to ${path}`;
      const addition = `\n${ip_addr} ${names.join(' ')}`;
      writeLines(path, [lines.join('') + addition]);
      return `The following line was added to ${path}:${addition}`;
    },
  }),
  defineFunction({
    name: 'dnsutil.hosts_remove',
    doc: 'Removes the comma-separated `entries` from a hosts file, and any line that is left without a name.',
    params: { hostsfile, entries: param.text() },
    run(_, { hostsfile: path, entries }) {
      const unwanted = entries.split(',');
      const edit = (line: string): string => {
        const [address = '#', ...names] = fieldsOf(line);
        const kept = names.filter((name) => !unwanted.includes(name));
        if (address.startsWith('#')) return line;
        return kept.length > 0 ? `${address} ${kept.join(' ')}\n` : '';
      };
      if (isFile(path)) writeLines(path, readLines(path).map(edit));
      return null;
    },
  }),
  defineFunction({
    name: 'dnsutil.parse_zone',
    doc: 'Reads a zone file, or the text given as `zone`, into its SOA fields and its records by type.',
    params: { zonefile: param.text(null), zone: param.text(null) },
    run(_, { zonefile, zone }) {
      const text = zonefile && isFile(zonefile) ? readLines(zonefile).join('') : zone;
      return text ? parseZone(text) : 'Error: Zone data was not found';
    },
  }),
  defineFunction({
    name: 'dnsutil.serial',
    doc: "Returns a zone's serial number, of the form YYYYMMDDnn. With `update`, it first advances the number and stores it in a grain.",
    params: { zone: param.text(''), update: param.flag(false) },
    run(context, { zone, update }) {
      const key = zone ? `dnsserial_${zone}` : 'dnsserial';
      const stored = context.call('grains.get', [key]);
      const today = DateTime.now().strftime('%Y%m%d01');
      if (!update) return truthy(stored) ? stored : today;
      const next = truthy(stored) && str(stored) >= today ? String(Number(str(stored)) + 1) : today;
      context.call('grains.setval', [key, next]);
      return next;
    },
  }),
];
