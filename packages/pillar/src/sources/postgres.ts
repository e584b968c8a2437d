import { spawnSync } from 'node:child_process';
import { bundlePath, MAX_OUTPUT_BYTES } from '@brine/host';
import { bindArguments, param } from '@brine/plugin';
import {
  compareText,
  Dict,
  dict,
  dictAt,
  listAt,
  pack,
  sequenceItems,
  str,
  truthy,
  unpack,
  type Value,
} from '@brine/values';
import { defineSource, SourceFailure } from '../source.ts';
import { type Nesting, nestRows } from './sql-rows.ts';

const TIMEOUT_MS = 120_000;
const CONNECTION = { host: 'localhost', port: 5432, db: 'salt', user: 'salt', pass: 'salt', connect_timeout: 20 };

const QUERY_PARAMS = {
  query: param.text(),
  depth: param.integer(0),
  as_list: param.flag(false),
  as_json: param.flag(false),
  with_lists: param.texts(null),
  ignore_null: param.flag(false),
};

interface Query extends Nesting {
  readonly sql: string;
  /** The pillar key that its data goes under. */
  readonly key: string | undefined;
}

export const postgres = defineSource(
  'postgres',
  { plain: param.rest(), keyed: param.keywords() },
  ({ opts }, { plain, keyed }, { minionId }) => {
    const keys = keyed.keys().map(str).sort(compareText);
    const queries = [
      ...plain.filter(truthy).map((setting) => readQuery(setting, undefined)),
      ...keys.filter((key) => truthy(keyed.get(key))).map((key) => readQuery(keyed.get(key) as Value, key)),
    ];
    const results = runQueries(dict(CONNECTION).update(dictAt(opts, 'postgres') ?? []), queries, minionId);
    const data = new Dict();
    for (const [index, query] of queries.entries()) {
      const target = query.key === undefined ? data : new Dict();
      if (query.key !== undefined) data.set(query.key, target);
      nestRows(target, ...(results[index] as [string[], Value[][]]), query);
    }
    return data;
  },
);

function readQuery(setting: Value, key: string | undefined): Query {
  const [args, kwargs] = setting instanceof Dict ? [[], setting] : [sequenceItems(setting) ?? [setting], undefined];
  const given = bindArguments({ name: 'postgres', params: QUERY_PARAMS }, args, kwargs, () => {});
  const withLists = (given.with_lists ?? []).flatMap((text) => text.split(',')).map(Number);
  if (!withLists.every(Number.isInteger)) throw new SourceFailure('with_lists must be numbers, with commas between');
  const { query: sql, depth, as_list: asList, as_json: asJson, ignore_null: ignoreNull } = given;
  return { sql, key, depth, asList, asJson, withLists, ignoreNull };
}

/** The driver is asynchronous, so a short-lived process runs it. The password goes through its input. */
function runQueries(connection: Dict, queries: readonly Query[], minionId: string): readonly Value[] {
  const input = pack([connection, queries.map(({ sql }) => sql), minionId], 'exact');
  const options = { input, maxBuffer: MAX_OUTPUT_BYTES, timeout: TIMEOUT_MS };
  const { stdout, status } = spawnSync(process.execPath, [bundlePath('postgres-pillar')], options);
  if (status !== 0) throw new SourceFailure('the queries did not finish');
  const answer = unpack(stdout, { dialect: 'exact' }) as Dict;
  const results = listAt(answer, 'results');
  if (!results) throw new SourceFailure(str(answer.get('error') ?? null));
  return results;
}
