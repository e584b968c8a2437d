import type { ReturnerName } from '../catalog.ts';
import type { OpenSink } from './sink.ts';

/** Each driver is loaded when it is first used. */
export const SINKS: Readonly<Record<ReturnerName, OpenSink>> = {
  pgjsonb: async (...given) => (await import('./postgres.ts')).openPostgres(...given, 'jsonb'),
  postgres: async (...given) => (await import('./postgres.ts')).openPostgres(...given, 'text'),
  sqlite3: async (...given) => (await import('./sqlite.ts')).openSqlite(...given),
};
