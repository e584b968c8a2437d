import { Dialect, type Tag } from '@brine/jinja';
import { str } from '@brine/values';
import { contextOf } from '../filters/arguments.ts';
import { collectionFilters } from '../filters/collections.ts';
import { dateAttribute, dateFilters } from '../filters/dates.ts';
import { dictFilters } from '../filters/dicts.ts';
import { hashingFilters } from '../filters/hashing.ts';
import { hostFilters } from '../filters/host.ts';
import { iteratorFilters } from '../filters/iterators.ts';
import { jsonQueryFilter } from '../filters/json-query.ts';
import { networkFilters } from '../filters/network.ts';
import { serializingFilters } from '../filters/serializing.ts';
import { textFilters } from '../filters/text.ts';
import { saltGlobals, saltTests } from './globals.ts';
import { printable } from './printing.ts';

let dialect: Dialect | undefined;

/** Jinja with everything that Salt adds. There is one for the process, since it holds the compiled templates. */
export function saltDialect(): Dialect {
  dialect ??= new Dialect({
    filters: [
      ...collectionFilters(),
      ...dateFilters(),
      ...dictFilters(),
      ...hashingFilters(),
      ...hostFilters(),
      ...iteratorFilters(),
      jsonQueryFilter(),
      ...networkFilters(),
      ...serializingFilters(),
      ...textFilters(),
    ],
    tests: saltTests(),
    globals: saltGlobals(),
    tags: saltTags(),
    finalize: printable,
    attribute: dateAttribute,
  });
  return dialect;
}

function saltTags(): Record<string, Tag> {
  const tags: Record<string, Tag> = {
    profile: {
      kind: 'timed',
      end: 'endprofile',
      report: (label, seconds, call) =>
        contextOf(call).log.log('profile', `Time (in seconds) to render profile block '${str(label)}': ${seconds}`),
    },
  };
  for (const format of ['yaml', 'json', 'text']) {
    const filter = `load_${format}`;
    tags[`import_${format}`] = { kind: 'import', filter };
    tags[filter] = { kind: 'capture', end: 'endload', filter };
  }
  return tags;
}
