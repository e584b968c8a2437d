import { defineFunction, param } from '@brine/plugin';
import { compareText, Dict, str, traverse, truthy, type Value } from '@brine/values';
import { filterBy } from './filter-by.ts';

// The minion's daemon bundles this file, so it imports little.

function lookUp(grains: Dict, key: Value, fallback: Value, delimiter = ':'): Value {
  const found = traverse(grains, key, delimiter);
  return found === undefined ? fallback : found;
}

const PLACEHOLDERS = {
  domain: 'DOMAINNAME',
  fqdn: 'MINION.DOMAINNAME',
  id: 'MINION.DOMAINNAME',
  host: 'MINION',
  localhost: 'MINION',
  nodename: 'MINION',
};

/** Hides what identifies the host, in place, if `wanted` is true in any of its spellings. */
function sanitized(grains: Dict, wanted: Value): Dict {
  if (!(typeof wanted === 'string' ? /^(?:true|[1-9]\d*)$/i.test(wanted) : truthy(wanted))) return grains;
  for (const [name, placeholder] of Object.entries(PLACEHOLDERS)) if (grains.has(name)) grains.set(name, placeholder);
  const serial = grains.get('serialnumber');
  if (typeof serial !== 'string') return grains;
  return grains.set('serialnumber', serial.slice(0, Math.floor(serial.length * 0.75)).padEnd(serial.length, 'X'));
}

const get = defineFunction({
  name: 'grains.get',
  aliases: ['grains.fetch'],
  doc: 'Returns one grain, or the default. A key such as os:name reaches into nested grains.',
  instant: true,
  params: { key: param.value(), default: param.value(''), delimiter: param.text(':'), ordered: param.flag(true) },
  run: ({ grains }, args) => lookUp(grains, args.key, args.default, args.delimiter),
});

const hasValue = defineFunction({
  name: 'grains.has_value',
  doc: 'Tells whether a grain exists, whatever its value.',
  instant: true,
  params: { key: param.value() },
  run: ({ grains }, { key }) => traverse(grains, key) !== undefined,
});

const items = defineFunction({
  name: 'grains.items',
  doc: 'Returns all grains. With sanitize, the names and serial number of the host are hidden.',
  instant: true,
  outputter: 'nested',
  params: { sanitize: param.value(false) },
  run: ({ grains }, { sanitize }) => sanitized(grains.copy(), sanitize),
});

const item = defineFunction({
  name: 'grains.item',
  doc: 'Returns the named grains, by name.',
  instant: true,
  outputter: 'nested',
  params: {
    args: param.rest(),
    kwargs: param.ignoredKeywords(),
    default: param.value(''),
    delimiter: param.text(':'),
    sanitize: param.value(false),
  },
  run: ({ grains }, args) =>
    sanitized(
      new Dict(args.args.map((key) => [key, lookUp(grains, key, args.default, args.delimiter)])),
      args.sanitize,
    ),
});

const ls = defineFunction({
  name: 'grains.ls',
  doc: 'Lists the names of all grains.',
  instant: true,
  params: {},
  run: ({ grains }) => grains.keys().sort((a, b) => compareText(str(a), str(b))),
});

const equals = defineFunction({
  name: 'grains.equals',
  doc: 'Tells whether a grain has this value, comparing both as text.',
  instant: true,
  params: { key: param.value(), value: param.value() },
  run: ({ grains }, { key, value }) => str(value) === str(lookUp(grains, key, '')),
});

const filterByGrain = defineFunction({
  name: 'grains.filter_by',
  doc: 'Picks the entry of lookup_dict whose key, a glob, matches a grain, or else the default entry. The base entry is merged under it, and merge over it.',
  instant: true,
  params: {
    lookup_dict: param.dict(),
    grain: param.value('os_family'),
    merge: param.value(null),
    default: param.value('default'),
    base: param.value(null),
  },
  run: ({ grains }, args) => filterBy(grains, { ...args, key: args.grain }),
});

export const grainLookups = [get, hasValue, items, item, ls, equals, filterByGrain];
