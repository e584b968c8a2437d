import { InvocationError } from '@brine/plugin';
import type { Psql } from './psql.ts';
import { identifier, literal } from './sql.ts';

/** Where one type of object is catalogued. Its columns there are `prefix` and then `name`, `acl` or `namespace`. */
interface Catalog {
  readonly table: string;
  readonly prefix: string;
  readonly owner: string;
  /** The letter for this type in `acldefault`. */
  readonly code: string;
  readonly privileges: readonly string[];
  /** For objects that live in a schema: the type that prints their full name, and which rows are of this type. */
  readonly inSchema?: { readonly cast: string; readonly filter: string };
}

function catalog(
  table: string,
  prefix: string,
  code: string,
  privileges: string,
  more: Partial<Catalog> = {},
): Catalog {
  return { table, prefix, code, owner: `${prefix}owner`, privileges: privileges.split(' '), ...more };
}

const CATALOGS = new Map<string, Catalog>([
  ['database', catalog('pg_database', 'dat', 'd', 'CREATE TEMPORARY CONNECT', { owner: 'datdba' })],
  ['schema', catalog('pg_namespace', 'nsp', 'n', 'USAGE CREATE')],
  ['tablespace', catalog('pg_tablespace', 'spc', 't', 'CREATE')],
  ['language', catalog('pg_language', 'lan', 'l', 'USAGE')],
  [
    'table',
    catalog('pg_class', 'rel', 'r', 'INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN', {
      inSchema: { cast: 'regclass', filter: "relkind IN ('r', 'p', 'v', 'm', 'f')" },
    }),
  ],
  [
    'sequence',
    catalog('pg_class', 'rel', 's', 'SELECT UPDATE USAGE', { inSchema: { cast: 'regclass', filter: "relkind = 'S'" } }),
  ],
  [
    'function',
    catalog('pg_proc', 'pro', 'f', 'EXECUTE', { inSchema: { cast: 'regprocedure', filter: "prokind <> 'p'" } }),
  ],
]);

export function catalogOf(type: string): Catalog {
  const found = CATALOGS.get(type);
  if (!found) throw new InvocationError(`Invalid object_type: ${type} provided`);
  return found;
}

export interface Grant {
  readonly role: string;
  readonly privilege: string;
  readonly grantable: boolean;
}

export interface SecuredObject {
  /** Its name for a statement, quoted by the server. */
  readonly reference: string;
  readonly owner: string;
  /** False while it has only the privileges that every such object starts with. */
  readonly hasOwnList: boolean;
  readonly grants: readonly Grant[];
  /** What `ALL` means on this server. */
  readonly all: readonly string[];
}

/** The object of this name, or for `ALL` every object of the type in the schema. */
export function findObjects(psql: Psql, type: string, name: string, schema: string): SecuredObject[] {
  const { table, prefix, owner, code, inSchema } = catalogOf(type);
  const reference = inSchema ? `o.oid::${inSchema.cast}::text` : `quote_ident(${prefix}name)`;
  // A function may be named with its argument types.
  const signature = `OR ${reference} IN (${literal(name)}, quote_ident(${literal(schema)}) || '.' || ${literal(name)})`;
  const conditions = [
    inSchema && name.toUpperCase() === 'ALL'
      ? 'TRUE'
      : `(${prefix}name = ${literal(name)} ${inSchema ? signature : ''})`,
    inSchema?.filter,
    inSchema && `${prefix}namespace = to_regnamespace(${literal(identifier(schema))})`,
  ];
  const initial = `acldefault('${code}', ${owner})`;
  const query = `
    SELECT json_build_object(
      'reference', ${reference}, 'owner', pg_get_userbyid(${owner}), 'hasOwnList', ${prefix}acl IS NOT NULL,
      'all', ARRAY(SELECT privilege_type FROM aclexplode(${initial})),
      'grants', ARRAY(
        SELECT json_build_object('role', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
          'privilege', privilege_type, 'grantable', is_grantable)
        FROM aclexplode(NULLIF(COALESCE(${prefix}acl, ${initial}), '{}')))) AS object
    FROM pg_catalog.${table} o WHERE ${conditions.filter(Boolean).join(' AND ')}`;
  return psql.rows(query).map((row) => JSON.parse(row.object ?? ''));
}

/** The members of a role, and whether each may admit others. */
export function membersOf(psql: Psql, group: string): Map<string, boolean> {
  const rows = psql.rows(`
    SELECT pg_get_userbyid(member) AS name, bool_or(admin_option) AS admin FROM pg_catalog.pg_auth_members
    WHERE pg_get_userbyid(roleid) = ${literal(group)} GROUP BY 1 ORDER BY 1`);
  return new Map(rows.map((row) => [row.name ?? '', row.admin === 't']));
}
