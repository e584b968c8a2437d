import type { Dict } from '@brine/values';
import type { Client } from 'pg';
import type { ReturnerName } from '../catalog.ts';
import type { OpenSink } from './sink.ts';

/** Each driver is loaded when it is first used. */
export const SINKS: Readonly<Record<ReturnerName, OpenSink>> = {
  pgjsonb: async (...given) => (await import('./postgres.ts')).openPostgres(...given, 'jsonb'),
  postgres: async (...given) => (await import('./postgres.ts')).openPostgres(...given, 'text'),
  sqlite3: async (...given) => (await import('./sqlite.ts')).openSqlite(...given),
  mysql: async (...given) => (await import('./mysql.ts')).openMysql(...given),
  redis: async (...given) => (await import('./redis.ts')).openRedis(...given),
  rawfile_json: async (settings) => (await import('./rawfile.ts')).openRawfile(settings),
  syslog: async (settings) => (await import('./syslog.ts')).openSyslog(settings),
  smtp: async (...given) => (await import('./smtp.ts')).openSmtp(...given),
  slack_webhook: async (...given) => (await import('./slack.ts')).openSlack(...given),
  webhook: async (...given) => (await import('./webhook.ts')).openWebhook(...given),
};

/** A connection that gives every column as text. */
export async function connectPostgres(settings: Dict): Promise<Client> {
  return (await import('./postgres.ts')).connect(settings);
}
