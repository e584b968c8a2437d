import { createHash } from 'node:crypto';
import { type Args, failed, param, reporting, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import type { Step } from '../file/define.ts';
import { literal, type Mysql, type Row } from './client.ts';
import { mysqlFunction, mysqlState, orFail, switchParam } from './define.ts';

const NATIVE = 'mysql_native_password';
const SOCKET_PLUGINS = ['unix_socket', 'auth_socket'];

const unset = optionalText(null);
export const accountParams = { user: param.text(), host: param.text('localhost') };
const secretParams = { password: unset, password_hash: unset };
const methodParams = { unix_socket: switchParam, password_column: unset };
const loginParams = { ...secretParams, allow_passwordless: switchParam, ...methodParams };
const auth_plugin = param.text(NATIVE);

export type Account = Args<typeof accountParams>;
type Login = Args<typeof secretParams & typeof methodParams>;
type Wanted = Account & Args<typeof loginParams> & { readonly auth_plugin: string };

export const accountName = ({ user, host }: Account): string => `${literal(user)}@${literal(host)}`;

export function findAccount(server: Mysql, { user, host }: Account): Row | undefined {
  return server.run(`SELECT * FROM mysql.user WHERE User = ${literal(user)} AND Host = ${literal(host)}`)[0];
}

function nativeHash(password: string): string {
  const once = createHash('sha1').update(password).digest();
  return `*${createHash('sha1').update(once).digest('hex').toUpperCase()}`;
}

const pluginOf = (row: Row): string => row.plugin || NATIVE;

/** Other plugins salt their hashes, so as in Salt their passwords are taken on trust. */
const isUnverifiable = (row: Row): boolean => ![NATIVE, ...SOCKET_PLUGINS].includes(pluginOf(row));

function hasLogin(row: Row, { password, password_hash, unix_socket, password_column }: Login): boolean {
  const stored = password_column ? row[password_column] : row.Password || row.authentication_string || '';
  const usesSocket = SOCKET_PLUGINS.includes(pluginOf(row));
  if (unix_socket) return usesSocket;
  if (password) return isUnverifiable(row) || stored === nativeHash(password);
  return !usesSocket && stored === (password_hash ?? '');
}

function identification(server: Mysql, { password, password_hash, unix_socket, auth_plugin }: Wanted): string {
  if (unix_socket) return `IDENTIFIED WITH ${server.isMariadb() ? 'unix_socket' : 'auth_socket'}`;
  if (!password && !password_hash) return "IDENTIFIED BY ''";
  const plugin = `IDENTIFIED WITH ${literal(auth_plugin)}`;
  if (!password) return `${plugin} AS ${literal(password_hash ?? '')}`;
  return server.isMariadb() ? `${plugin} USING PASSWORD(${literal(password)})` : `${plugin} BY ${literal(password)}`;
}

function faultOf({ password, password_hash, allow_passwordless, unix_socket, host }: Wanted): string | undefined {
  if (unix_socket) return host === 'localhost' ? undefined : 'Auth via unix_socket can be set only for host=localhost';
  if (password || password_hash || allow_passwordless) return undefined;
  return 'Either password or password_hash must be specified, unless allow_passwordless is True';
}

function define(server: Mysql, verb: 'CREATE' | 'ALTER', wanted: Wanted): true {
  server.run(`${verb} USER ${accountName(wanted)} ${identification(server, wanted)}`);
  return true;
}

/** An account keeps the password plugin that it has, unless another than the default is asked for. */
function changeLogin(server: Mysql, row: Row, wanted: Wanted): true {
  const keepsPlugin = wanted.auth_plugin === NATIVE && isUnverifiable(row);
  return define(server, 'ALTER', keepsPlugin ? { ...wanted, auth_plugin: pluginOf(row) } : wanted);
}

function drop(server: Mysql, account: Account): true {
  server.run(`DROP USER ${accountName(account)}`);
  return true;
}

function describeLogin(row: Row, { password, password_hash, allow_passwordless }: Wanted): string {
  if (!password && !password_hash) return allow_passwordless ? ' with passwordless login' : '';
  if (password && isUnverifiable(row)) return '. Unable to verify password.';
  return ` with the desired password${password ? '' : ' hash'}`;
}

function planUser(server: Mysql, wanted: Wanted): Step {
  const fault = faultOf(wanted);
  if (fault) return failed(fault);
  const shown = `${wanted.user}@${wanted.host}`;
  const hasSecret = Boolean(wanted.password ?? wanted.password_hash);
  server.fallBackTo(wanted.password);
  const row = findAccount(server, wanted);
  if (row && hasLogin(row, wanted)) return succeeded(`User ${shown} is already present${describeLogin(row, wanted)}`);
  if (row) {
    const [verb, past] = hasSecret ? ['change', 'changed'] : ['clear', 'cleared'];
    return {
      comment: `Password for user ${shown} is set to be ${past}`,
      foresee: reporting(new Dict([[wanted.user, 'Updated']])),
      apply() {
        orFail(`Failed to ${verb} password for user ${shown}`, () => changeLogin(server, row, wanted));
        return succeeded(`Password for user ${shown} has been ${past}`, new Dict([[wanted.user, 'Updated']]));
      },
    };
  }
  const passwordless = wanted.allow_passwordless && !hasSecret ? ' with passwordless login' : '';
  const manner = passwordless + (wanted.unix_socket ? ' using unix_socket' : '');
  return {
    comment: `User ${shown} is set to be added${manner}`,
    foresee: reporting(new Dict([[wanted.user, 'Present']])),
    apply() {
      orFail(`Failed to create user ${shown}`, () => define(server, 'CREATE', wanted));
      return succeeded(`The user ${shown} has been added${manner}`, new Dict([[wanted.user, 'Present']]));
    },
  };
}

export const userStates = [
  mysqlState({
    name: 'mysql_user.present',
    doc: 'Keeps an account, with a password, a password hash, socket authentication or, if that is allowed, nothing.',
    params: { name: param.text(), host: accountParams.host, ...loginParams, auth_plugin },
    plan: (server, args) => planUser(server, { ...args, user: args.name }),
  }),
  mysqlState({
    name: 'mysql_user.absent',
    doc: 'Drops an account.',
    params: { name: param.text(), host: accountParams.host },
    plan(server, { name: user, host }) {
      const subject = `User ${user}@${host}`;
      if (!findAccount(server, { user, host })) return succeeded(`${subject} is not present, so it cannot be removed`);
      return {
        comment: `${subject} is set to be removed`,
        foresee: reporting(new Dict([[user, 'Absent']])),
        apply() {
          drop(server, { user, host });
          return succeeded(`${subject} has been removed`, new Dict([[user, 'Absent']]));
        },
      };
    },
  }),
];

export const userFunctions = [
  mysqlFunction({
    name: 'mysql.user_list',
    doc: 'The user and host of every account.',
    params: {},
    otherwise: [],
    run: (server) => server.run('SELECT User, Host FROM mysql.user'),
  }),
  mysqlFunction({
    name: 'mysql.user_exists',
    doc: 'Whether an account exists, and has the password or hash if one is given.',
    params: { ...accountParams, ...secretParams, passwordless: switchParam, ...methodParams },
    run(server, args) {
      server.fallBackTo(args.password);
      const row = findAccount(server, args);
      if (!row) return false;
      if (args.passwordless) return hasLogin(row, { ...args, password: null, password_hash: null });
      return !(args.password ?? args.password_hash) || hasLogin(row, { ...args, unix_socket: false });
    },
  }),
  mysqlFunction({
    name: 'mysql.user_create',
    doc: 'Creates an account. It needs a password or a hash, unless `allow_passwordless` or `unix_socket` is set.',
    params: { ...accountParams, ...loginParams, auth_plugin },
    run: (server, args) => !faultOf(args) && define(server, 'CREATE', args),
  }),
  mysqlFunction({
    name: 'mysql.user_chpass',
    doc: 'Changes how an account logs in.',
    params: { ...accountParams, ...loginParams },
    run(server, args) {
      server.fallBackTo(args.password);
      const wanted = { ...args, auth_plugin: NATIVE };
      const row = findAccount(server, args);
      return row !== undefined && !faultOf(wanted) && changeLogin(server, row, wanted);
    },
  }),
  mysqlFunction({ name: 'mysql.user_remove', doc: 'Drops an account.', params: accountParams, run: drop }),
];
