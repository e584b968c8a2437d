import { InvocationError } from '@brine/plugin';
import { firstColumn, identifier, type Mysql } from './client.ts';
import { type Account, accountName, findAccount } from './users.ts';

export const ALL = 'ALL PRIVILEGES';

/** One privilege, on a whole scope or on one column of it. */
export interface Privilege {
  readonly name: string;
  readonly column?: string;
}

/** One line of `SHOW GRANTS`. */
export interface HeldGrant {
  readonly privileges: readonly Privilege[];
  /** As the server quotes it. */
  readonly scope: string;
  readonly grantable: boolean;
}

const QUOTED = '`(?:[^`]|``)*`|"(?:[^"]|"")*"';
const PRIVILEGE = new RegExp(`\\s*(\\w+(?: \\w+)*)\\s*(?:\\(((?:${QUOTED}|[^\`"()])+)\\))?\\s*(?:,|$)`, 'gy');
const COLUMN = new RegExp(`${QUOTED}|[^,\\s]+`, 'g');
const GRANT_LINE = new RegExp(`^GRANT ((?:${QUOTED}|[^\`"])+?) ON ((?:${QUOTED}|\\*)\\.(?:${QUOTED}|\\*)) TO `);

/** Names that MariaDB takes for one privilege and shows as another. */
const SYNONYMS = new Map([
  ['REPLICATION REPLICA', 'REPLICATION SLAVE'],
  ['BINLOG MONITOR', 'REPLICATION CLIENT'],
  ['REPLICA MONITOR', 'SLAVE MONITOR'],
]);

function unquote(name: string): string {
  const [, quote, inner] = /^([`"])(.*)\1$/s.exec(name) ?? [];
  return quote && inner !== undefined ? inner.replaceAll(quote + quote, quote) : name;
}

/** Privileges are keywords, which cannot be quoted, so only plain words pass. */
export function parsePrivileges(text: string): Privilege[] {
  const matches = [...text.matchAll(PRIVILEGE)];
  const isWhole = text !== '' && matches.map(([whole]) => whole).join('') === text;
  if (!isWhole || matches.some(([, name = '']) => /\b(ON|TO|FROM)\b/i.test(name))) {
    throw new InvocationError(`Invalid grant : '${text}'`);
  }
  return matches.flatMap(([, word = '', columns]): Privilege[] => {
    const name = word.toUpperCase() === 'ALL' ? ALL : word.toUpperCase();
    return columns?.match(COLUMN)?.map((column) => ({ name, column: unquote(column) })) ?? [{ name }];
  });
}

export function formatPrivileges(privileges: readonly Privilege[]): string {
  return privileges.map(({ name, column }) => (column ? `${name} (${identifier(column)})` : name)).join(', ');
}

export function isSamePrivilege(a: Privilege, b: Privilege): boolean {
  const canonical = ({ name }: Privilege): string => SYNONYMS.get(name) ?? name;
  return canonical(a) === canonical(b) && a.column?.toLowerCase() === b.column?.toLowerCase();
}

/**
 * Quotes `DATABASE.TABLE`. In a grant on a whole database `_` is a wildcard, which `escape` turns off.
 * Without it, each part may come in backticks.
 */
export function quoteScope(scope: string, escapes: boolean): string {
  const dot = scope.lastIndexOf('.');
  if (dot < 1) throw new InvocationError(`The database must be given as DATABASE.TABLE or DATABASE.*, not '${scope}'`);
  const [database, table] = [scope.slice(0, dot), scope.slice(dot + 1)];
  const quote = (part: string): string => (part === '*' ? part : identifier(escapes ? part : unquote(part)));
  return `${quote(escapes && table === '*' ? database.replaceAll('_', '\\_') : database)}.${quote(table)}`;
}

/** Password hashes are left out. Undefined if there is no such account. */
export function grantLines(server: Mysql, account: Account): string[] | undefined {
  if (!findAccount(server, account)) return undefined;
  return firstColumn(server.run(`SHOW GRANTS FOR ${accountName(account)}`)).map((line) =>
    line.replace(/ IDENTIFIED (?:BY|VIA) .*?(?= WITH GRANT OPTION|$)/, ''),
  );
}

/** As in Salt, a grant made with or without `escape` counts for both. */
export function grantsOn(server: Mysql, account: Account, scope: string): HeldGrant[] {
  const plain = (text: string): string => text.replace(/[`"\\]/g, '');
  return (grantLines(server, account) ?? []).flatMap((line) => {
    const [, privileges, held] = GRANT_LINE.exec(line) ?? [];
    if (!privileges || !held || plain(held) !== plain(scope)) return [];
    return { privileges: parsePrivileges(privileges), scope: held, grantable: line.includes(' WITH GRANT OPTION') };
  });
}

/** MySQL 8 shows a global `ALL` as the list of everything that it stands for. */
export function expandAll(server: Mysql, scope: string, privileges: readonly Privilege[]): readonly Privilege[] {
  const isListed = scope === '*.*' && privileges.some(({ name }) => name === ALL) && !server.isMariadb();
  if (!isListed || Number.parseInt(server.version(), 10) < 8) return privileges;
  const names = firstColumn(server.run('SHOW PRIVILEGES')).map((name) => name.toUpperCase());
  return names.filter((name) => !['USAGE', 'GRANT OPTION', 'PROXY'].includes(name)).map((name) => ({ name }));
}
