import { type Args, InvocationError, param, reporting, succeeded } from '@brine/plugin';
import { Dict, sequenceItems, str, truthy, type Value } from '@brine/values';
import { literal, type Mysql } from './client.ts';
import { mysqlFunction, mysqlState, orFail, switchParam } from './define.ts';
import {
  ALL,
  expandAll,
  formatPrivileges,
  grantLines,
  grantsOn,
  type HeldGrant,
  isSamePrivilege,
  type Privilege,
  parsePrivileges,
  quoteScope,
} from './privileges.ts';
import { accountName, accountParams } from './users.ts';

const grantParams = {
  grant: param.text(),
  database: param.text(),
  ...accountParams,
  grant_option: switchParam,
  escape: param.flag(true),
};
const ssl_option = param.value(false);
const GRANT_OPTION = { name: 'GRANT OPTION' };

/** What an account holds on one scope, set against what is asked for. */
class Standing {
  private readonly server: Mysql;
  private readonly account: string;
  private readonly scope: string;
  private readonly wanted: readonly Privilege[];
  private readonly grantable: boolean;
  private readonly held: readonly HeldGrant[];

  constructor(server: Mysql, request: Args<typeof grantParams>) {
    const privileges = parsePrivileges(request.grant.trim());
    this.server = server;
    this.account = accountName(request);
    this.scope = quoteScope(request.database, request.escape);
    this.wanted = privileges.filter(({ name }) => name !== GRANT_OPTION.name);
    this.grantable = request.grant_option || this.wanted.length < privileges.length;
    this.held = grantsOn(server, request, this.scope);
  }

  /** With `byName`, holding everything does not count as holding a lesser privilege. */
  hasAll(byName = false): boolean {
    const held = this.held.flatMap((grant) => grant.privileges);
    const holds = (wanted: Privilege): boolean =>
      held.some((each) => isSamePrivilege(each, wanted) || wanted.name === 'USAGE' || (each.name === ALL && !byName));
    const mayPassOn = !this.grantable || this.held.some((grant) => grant.grantable);
    return mayPassOn && expandAll(this.server, this.scope, this.wanted).every(holds);
  }

  hasAny(): boolean {
    return this.revocations(this.wanted, this.grantable).length > 0;
  }

  grant(ssl: Value, revokeFirst = false): true {
    const privileges = formatPrivileges(this.wanted) || 'USAGE';
    const grant = `GRANT ${privileges} ON ${this.scope} TO ${this.account}${this.grantable ? ' WITH GRANT OPTION' : ''}`;
    const required = sslRequirements(ssl);
    const replacement = revokeFirst ? [...this.revocations([{ name: ALL }], true), grant] : [];
    // The grant goes first too, so that one which the server refuses costs the account nothing.
    this.server.run(grant, ...replacement, ...(required ? [`ALTER USER ${this.account} REQUIRE ${required}`] : []));
    return true;
  }

  revoke(): true {
    this.server.run(...this.revocations(this.wanted, this.grantable));
    return true;
  }

  private revocations(unwanted: readonly Privilege[], grantOption: boolean): string[] {
    return this.held.flatMap(({ privileges, scope, grantable }) => {
      const real = privileges.filter(({ name }) => name !== 'USAGE');
      const hasEverything = real.some(({ name }) => name === ALL);
      const doomed = hasEverything
        ? unwanted.filter(({ name, column }) => name !== 'USAGE' && !column)
        : real.filter((held) => unwanted.some((each) => each.name === ALL || isSamePrivilege(each, held)));
      return [doomed, grantOption && grantable ? [GRANT_OPTION] : []]
        .filter((list) => list.length > 0)
        .map((list) => `REVOKE ${formatPrivileges(list)} ON ${scope} FROM ${this.account}`);
    });
  }
}

/** `ssl_option` is a list of one-key dictionaries, such as `SSL: True` or `SUBJECT: text`. */
function sslRequirements(options: Value): string {
  if (!truthy(options)) return '';
  const pairs = (sequenceItems(options) ?? [options]).flatMap((option) => {
    if (!(option instanceof Dict)) throw new InvocationError('ssl_option must be a list of dictionaries');
    return [...option];
  });
  const requirements = pairs.flatMap(([key, value]) => {
    const keyword = str(key).trim().toUpperCase();
    if (['CIPHER', 'ISSUER', 'SUBJECT'].includes(keyword)) return `${keyword} ${literal(str(value))}`;
    if (!['SSL', 'X509'].includes(keyword)) throw new InvocationError(`Invalid SSL option : '${str(key)}'`);
    return truthy(value) ? keyword : [];
  });
  return requirements.join(' AND ');
}

export const grantStates = [
  mysqlState({
    name: 'mysql_grants.present',
    doc: 'Keeps privileges granted on `DATABASE.TABLE` or `DATABASE.*`. When they must be granted, `revoke_first` takes away the others there.',
    params: { name: param.text(), ...grantParams, revoke_first: param.flag(false), ssl_option },
    plan(server, args) {
      const { name, grant, database, user, host } = args;
      const subject = `Grant ${grant} on ${database} to ${user}@${host}`;
      const standing = new Standing(server, args);
      if (standing.hasAll(args.revoke_first)) return succeeded(`${subject} is already present`);
      return {
        comment: `MySQL grant ${name} is set to be created`,
        foresee: reporting(new Dict([[name, 'Present']])),
        apply() {
          const failure = `Failed to execute: "GRANT ${grant} ON ${database} TO ${user}@${host}"`;
          orFail(failure, () => standing.grant(args.ssl_option, args.revoke_first));
          return succeeded(`${subject} has been added`, new Dict([[name, 'Present']]));
        },
      };
    },
  }),
  mysqlState({
    name: 'mysql_grants.absent',
    doc: 'Revokes whichever of these privileges an account has on `DATABASE.TABLE` or `DATABASE.*`.',
    params: { name: param.text(), ...grantParams },
    plan(server, args) {
      const [what, account] = [`${args.grant} on ${args.database}`, `${args.user}@${args.host}`];
      const standing = orFail(
        `Unable to determine if grant ${what} for ${account} exists`,
        () => new Standing(server, args),
      );
      if (!standing.hasAny()) return succeeded(`Grant ${what} to ${account} is not present, so it cannot be revoked`);
      return {
        comment: `MySQL grant ${args.name} is set to be revoked`,
        foresee: reporting(new Dict([[args.name, 'Absent']])),
        apply() {
          orFail(`Unable to revoke grant ${what} for ${account}`, () => standing.revoke());
          return succeeded(`Grant ${what} for ${account} has been revoked`, new Dict([[args.name, 'Absent']]));
        },
      };
    },
  }),
];

export const grantFunctions = [
  mysqlFunction({
    name: 'mysql.user_grants',
    doc: "An account's grants as statements, without password hashes. False if there is no such account.",
    params: accountParams,
    run: (server, args) => grantLines(server, args) ?? false,
  }),
  mysqlFunction({
    name: 'mysql.grant_exists',
    doc: 'Whether an account has all of these privileges.',
    params: grantParams,
    run: (server, args) => new Standing(server, args).hasAll(),
  }),
  mysqlFunction({
    name: 'mysql.grant_add',
    doc: 'Grants privileges to an account.',
    params: { ...grantParams, ssl_option },
    run: (server, args) => new Standing(server, args).grant(args.ssl_option),
  }),
  mysqlFunction({
    name: 'mysql.grant_revoke',
    doc: 'Revokes whichever of these privileges an account has.',
    params: grantParams,
    run: (server, args) => new Standing(server, args).revoke(),
  }),
];
