import { InvocationError } from '@brine/plugin';

function withoutNul(text: string): string {
  if (text.includes('\0')) throw new InvocationError('PostgreSQL names and values cannot hold a NUL character');
  return text;
}

export function identifier(name: string): string {
  return `"${withoutNul(name).replaceAll('"', '""')}"`;
}

/** The `E` form reads the same whatever `standard_conforming_strings` is. */
export function literal(text: string): string {
  return `E'${withoutNul(text).replace(/['\\]/g, '$&$&')}'`;
}

/** A keyword with its quoted value, after a space; nothing when the value is not set. */
export function clause(keyword: string, quote: (text: string) => string, value: string | null): string {
  return value === null ? '' : ` ${keyword} ${quote(value)}`;
}

export type Row = Record<string, string | undefined>;

/** Reads the output of `COPY ... WITH CSV HEADER`. NULL reads as empty text. */
export function parseCsv(text: string): Map<string, string>[] {
  const records: string[][] = [];
  let record: string[] = [];
  for (const [, quoted, bare = '', end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\n]*))([,\n])/gy)) {
    record.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ',') continue;
    records.push(record);
    record = [];
  }
  const [header = [], ...rows] = records;
  return rows.map((row) => new Map(header.map((column, index) => [column, row[index] ?? ''])));
}
