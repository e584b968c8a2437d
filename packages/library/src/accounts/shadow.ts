import { defineFunction, type Param, param } from '@brine/plugin';
import { compareText } from '@brine/values';
import { hashPassword } from './crypt.ts';
import { shadowEntries, shadowInfo } from './database.ts';
import { root } from './params.ts';
import { AccountTools } from './tools.ts';

/** The password field of an account that has never had one. */
export const DEFAULT_HASH = '!';

/** Each argument that counts days: its field of /etc/shadow, its `chage` option, and what it means. */
export const AGEING = {
  date: { field: 'lstchg', flag: '-d', meaning: 'the day on which the password last changed' },
  mindays: { field: 'min', flag: '-m', meaning: 'the fewest days between changes of password' },
  maxdays: { field: 'max', flag: '-M', meaning: 'the most days between changes of password' },
  inactdays: { field: 'inact', flag: '-I', meaning: 'the days from the expiry of a password until the account locks' },
  warndays: { field: 'warn', flag: '-W', meaning: 'the days of warning before a password expires' },
  expire: { field: 'expire', flag: '-E', meaning: 'the day on which the account expires' },
} as const;

export type AgeingKey = keyof typeof AGEING;
export const AGEING_KEYS = Object.keys(AGEING) as AgeingKey[];

export function setAgeing(tools: AccountTools, name: string, key: AgeingKey, value: string): boolean {
  const entry = shadowInfo(name, tools.root);
  if (!entry) return false;
  return String(entry[AGEING[key].field]) === value || tools.run('chage', [AGEING[key].flag, value], name);
}

/** `chpasswd` takes the file's lock, and reads the hash from its input, where other users cannot see it. */
export function setPassword(tools: AccountTools, name: string, hash: string): boolean {
  if (/[:\n\0]/.test(name + hash))
    return tools.refuse('A user name or password hash cannot hold a colon or line break');
  return tools.judge('chpasswd', tools.attempt('chpasswd', ['-e'], `${name}:${hash}\n`));
}

export function deletePassword(tools: AccountTools, name: string): boolean {
  return tools.run('passwd', ['-d'], name);
}

export function setLocked(tools: AccountTools, name: string, locked: boolean): boolean {
  const entry = shadowInfo(name, tools.root);
  if (!entry) return false;
  return entry.passwd.startsWith('!') === locked || tools.run('passwd', [locked ? '-l' : '-u'], name);
}

const name = param.text();
const NO_ENTRY = { name: '', passwd: '', lstchg: '', min: '', max: '', warn: '', inact: '', expire: '' };

export const shadowFunctions = [
  defineFunction({
    name: 'shadow.info',
    doc: "A user's entry in /etc/shadow. Every field is empty if there is none.",
    params: { name, root },
    run: (_, args) => shadowInfo(args.name, args.root) ?? NO_ENTRY,
  }),
  defineFunction({
    name: 'shadow.list_users',
    doc: 'The names in /etc/shadow, sorted.',
    params: { root },
    run: (_, args) =>
      shadowEntries(args.root)
        .map((entry) => entry.name)
        .sort(compareText),
  }),
  defineFunction({
    name: 'shadow.default_hash',
    doc: 'The password field of an account that has never had a password.',
    params: {},
    run: () => DEFAULT_HASH,
  }),
  defineFunction({
    name: 'shadow.gen_password',
    doc: 'Hashes a password with `sha512` or `sha256`, or, where Perl is installed, `blowfish`, `md5` or `crypt`.',
    params: { password: param.text(), crypt_salt: param.text(null), algorithm: param.text('sha512') },
    run: (_, args) => hashPassword(args.password, args.crypt_salt, args.algorithm),
  }),
  defineFunction({
    name: 'shadow.set_password',
    doc: "Sets a user's password hash. `chpasswd` does it, with or without `use_usermod`.",
    params: { name, password: param.text(), use_usermod: param.flag(false), root },
    run: (context, args) => setPassword(new AccountTools(context, args.root), args.name, args.password),
  }),
  defineFunction({
    name: 'shadow.del_password',
    doc: "Empties a user's password.",
    params: { name, root },
    run: (context, args) => deletePassword(new AccountTools(context, args.root), args.name),
  }),
  ...['lock', 'unlock'].map((verb) =>
    defineFunction({
      name: `shadow.${verb}_password`,
      doc: `${verb === 'lock' ? 'Locks' : 'Unlocks'} a user's password. Other ways to log in are not affected.`,
      params: { name, root },
      run: (context, args) => setLocked(new AccountTools(context, args.root), args.name, verb === 'lock'),
    }),
  ),
  ...AGEING_KEYS.map((key) =>
    defineFunction({
      name: `shadow.set_${key}`,
      doc: `Sets ${AGEING[key].meaning}, in any form that \`chage\` takes.`,
      params: { name, ...({ [key]: param.text() } as Record<AgeingKey, Param<string>>), root },
      run: (context, args) => setAgeing(new AccountTools(context, args.root), args.name, key, args[key]),
    }),
  ),
];
