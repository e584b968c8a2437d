import { readFileSync } from 'node:fs';
import { errorCode, errorMessage } from '@brine/host';
import { connectPostgres } from '@brine/returners';
import { type Dict, dict, Float, int, pack, parseJson, unpack, type Value } from '@brine/values';

/** The process that runs the queries of the `postgres` source. */
export async function answerPostgresQueries(): Promise<void> {
  const [connection, queries, minionId] = unpack(readFileSync(0), { dialect: 'exact' }) as [Dict, string[], string];
  const answer = await runAll(connection, queries, minionId).then(
    (results) => dict({ results }),
    // A data exception quotes the value at fault.
    (error) => {
      const code = errorCode(error) ?? 'an unknown error';
      return dict({ error: code.startsWith('22') ? `data exception ${code}` : errorMessage(error) || code });
    },
  );
  process.stdout.write(pack(answer, 'exact'));
}

async function runAll(connection: Dict, queries: string[], minionId: string): Promise<Value[]> {
  const { types } = await import('pg');
  const parseArray = types.getTypeParser(TEXT_ARRAY as number) as (text: string) => Cell;
  const client = await connectPostgres(connection);
  try {
    const results: Value[] = [];
    for (const query of queries) {
      const values: string[] = [];
      const text = query.replace(/%[%s]/g, (mark) => (mark === '%%' ? '%' : `$${values.push(minionId)}`));
      const { fields, rows } = await client.query<Cell[]>({ text, values, rowMode: 'array' });
      const read = (cell: Cell, index: number): Value => {
        const type = fields[index]?.dataTypeID ?? 0;
        const member = ARRAY_MEMBERS[type];
        return member && typeof cell === 'string' ? toValue(parseArray(cell), member) : toValue(cell, type);
      };
      results.push([fields.map(({ name }) => name), rows.map((row) => row.map(read))]);
    }
    return results;
  } finally {
    await client.end();
  }
}

type Cell = string | null | Cell[];

// By the object ids in pg_type. Any other type stays text.
const [BOOL, BYTEA, INT8, INT2, INT4, TEXT, JSON_TEXT, FLOAT4, FLOAT8, NUMERIC, JSONB, TEXT_ARRAY] = [
  16, 17, 20, 21, 23, 25, 114, 700, 701, 1700, 3802, 1009,
];
const ARRAY_MEMBERS: Readonly<Record<number, number | undefined>> = {
  199: JSON_TEXT,
  1000: BOOL,
  1005: INT2,
  1007: INT4,
  1009: TEXT,
  1015: TEXT,
  1016: INT8,
  1021: FLOAT4,
  1022: FLOAT8,
  1041: TEXT,
  1231: NUMERIC,
  3807: JSONB,
};

function toValue(cell: Cell, type: number): Value {
  if (typeof cell !== 'string') return cell?.map((member) => toValue(member, type)) ?? null;
  if (type === BOOL) return cell === 't';
  if (type === BYTEA) return Buffer.from(cell.slice(2), 'hex');
  if (type === JSON_TEXT || type === JSONB) return parseJson(cell, 'a row');
  if ([INT2, INT4, INT8, NUMERIC].includes(type) && /^-?\d+$/.test(cell)) return int(BigInt(cell));
  return [FLOAT4, FLOAT8, NUMERIC].includes(type) ? new Float(Number(cell)) : cell;
}
