import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findUser } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { compareText, Dict, dict, sequenceItems, str, truthy, type Value } from '@brine/values';
import { allUsers } from '../accounts/database.ts';
import { optionalText } from '../accounts/params.ts';
import { attempt, isSystemError } from '../file/errors.ts';
import { isFile, joinPath } from '../file/paths.ts';
import {
  type AuthorizedKey,
  readKeys,
  readSourceKeys,
  removeKeys,
  setKey,
  setKeys,
  statusOf,
  withOptions,
} from './authorized-keys.ts';
import { fingerprintOf } from './keys.ts';

const user = param.text();
const key = param.text();
const config = param.text('.ssh/authorized_keys');
const fingerprint_hash_type = optionalText(null);
/** Salt takes this and makes no use of it. */
const cache_keys = param.value(null);
const sourceParams = { user, source: param.text(), config, saltenv: param.text('base'), fingerprint_hash_type };

/** One user, a list of them, or all. */
function usersNamed(given: Value): string[] {
  if (truthy(given)) return (sequenceItems(given) ?? [given]).map(str);
  return allUsers(null)
    .map(({ name }) => name)
    .sort(compareText);
}

function describeKeys(keys: Iterable<AuthorizedKey>, hashType: string | null): Dict {
  return new Dict(
    [...keys].map(({ key, enc, comment, options }) => [
      key,
      dict({ enc, comment, options, fingerprint: fingerprintOf(key, hashType) }),
    ]),
  );
}

function requireSourceKeys(context: Context, { source, saltenv }: { source: string; saltenv: string }) {
  const keys = readSourceKeys(context, source, saltenv);
  if (!keys) throw new CommandError('Failed to pull key file from salt file server');
  return keys;
}

function readIfAllowed(path: string): string | undefined {
  try {
    return isFile(path) ? readFileSync(path, 'utf8').trim() : undefined;
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** False leaves this kind of key out, and None means the usual files. */
function keyFileNames(given: Value, suffix: string): string[] {
  if (truthy(given)) return [str(given)];
  return given === false ? [] : ['rsa', 'dsa', 'ecdsa', 'ed25519'].map((type) => `id_${type}${suffix}`);
}

function ownKeysOf(name: string, files: readonly string[]): Dict {
  const home = findUser(name)?.home;
  const found = new Dict();
  for (const file of files) {
    const content = home && readIfAllowed(joinPath(home, '.ssh', file));
    if (content !== undefined) found.set(file.startsWith('/') ? basename(file) : file, content);
  }
  return found;
}

const OPENSSH_MAGIC = 'openssh-key-v1\0';

function isEncrypted(pem: string): boolean {
  const body = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)/.exec(pem)?.[1];
  if (body === undefined) return pem.includes('ENCRYPTED');
  // The name of the cipher comes first, after its length.
  return !Buffer.from(body, 'base64').toString('latin1').startsWith(`${OPENSSH_MAGIC}\0\0\0\x04none`);
}

export const keyFunctions = [
  defineFunction({
    name: 'ssh.auth_keys',
    doc: "A user's authorized keys. For a list of users, or for all of them, the keys come under each user's name.",
    params: { user: param.value(null), config, fingerprint_hash_type },
    run(_, args) {
      const keysOf = (name: string): Dict =>
        describeKeys(readKeys({ ...args, user: name }).values(), args.fingerprint_hash_type);
      if (truthy(args.user) && !sequenceItems(args.user)) return keysOf(str(args.user));
      const all = usersNamed(args.user).map((name) => [name, keysOf(name)] as const);
      return new Dict(all.filter(([, keys]) => keys.size > 0));
    },
  }),
  defineFunction({
    name: 'ssh.check_key',
    doc: 'Says what authorizing this key would mean: `add`, `update` or `exists`.',
    params: {
      user,
      key,
      enc: param.text(),
      comment: param.text(),
      options: param.texts([]),
      config,
      cache_keys,
      fingerprint_hash_type,
    },
    run: (_, args) => statusOf(readKeys(args), args),
  }),
  defineFunction({
    name: 'ssh.check_key_file',
    doc: 'As `ssh.check_key`, for each key of a source file.',
    params: sourceParams,
    run(context, args) {
      const held = readKeys(args);
      const keys = readSourceKeys(context, args.source, args.saltenv) ?? [];
      return new Dict(keys.map((each) => [each.key, statusOf(held, each)]));
    },
  }),
  defineFunction({
    name: 'ssh.set_auth_key',
    doc: "Adds a key to a user's authorized keys, or updates its comment and options.",
    params: {
      user,
      key,
      enc: param.text('ssh-rsa'),
      comment: param.text(''),
      options: param.texts([]),
      config,
      cache_keys,
      fingerprint_hash_type,
    },
    run: (_, args) => setKey(args, args),
  }),
  defineFunction({
    name: 'ssh.set_auth_key_from_file',
    doc: 'As `ssh.set_auth_key`, for each key of a source file.',
    params: { ...sourceParams, kwargs: param.ignoredKeywords(), options: param.texts(null) },
    run(context, args) {
      const keys = requireSourceKeys(context, args);
      return keys.length === 0 ? 'fail' : setKeys(args, withOptions(keys, args.options));
    },
  }),
  defineFunction({
    name: 'ssh.rm_auth_key',
    doc: "Takes a key out of a user's authorized keys.",
    params: { user, key, config, fingerprint_hash_type },
    run: (_, args) => removeKeys(args, [args.key]),
  }),
  defineFunction({
    name: 'ssh.rm_auth_key_from_file',
    doc: 'As `ssh.rm_auth_key`, for each key of a source file.',
    params: sourceParams,
    run(context, args) {
      const keys = requireSourceKeys(context, args).map((each) => each.key);
      return keys.length === 0 ? 'fail' : removeKeys(args, keys);
    },
  }),
  defineFunction({
    name: 'ssh.host_keys',
    doc: "This host's SSH keys, by type. The private ones are included unless `private` is False.",
    params: { keydir: optionalText(null), private: param.flag(true), certs: param.flag(true) },
    run(_, args) {
      const folder = args.keydir ?? '/etc/ssh';
      const keys = new Dict();
      for (const file of attempt('Cannot list the host keys', () => readdirSync(folder))) {
        const [, type, suffix = ''] = /^ssh_host_(.+)_key((?:-cert)?\.pub)?$/.exec(file) ?? [];
        const isWanted = suffix === '' ? args.private : suffix === '.pub' || args.certs;
        if (type && isWanted) keys.set(type + suffix, readIfAllowed(join(folder, file)) ?? '');
      }
      return keys;
    },
  }),
  defineFunction({
    name: 'ssh.user_keys',
    doc: "Users' own key files. `pubfile` and `prvfile` each name one file, or are False to leave that kind out.",
    params: { user: param.value(null), pubfile: param.value(null), prvfile: param.value(null) },
    run(_, args) {
      const files = [...keyFileNames(args.pubfile, '.pub'), ...keyFileNames(args.prvfile, '')];
      const all = usersNamed(args.user).map((name) => [name, ownKeysOf(name, files)] as const);
      return new Dict(all.filter(([, keys]) => keys.size > 0));
    },
  }),
  defineFunction({
    name: 'ssh.key_is_encrypted',
    doc: 'Whether a private key file needs a passphrase.',
    params: { key },
    run(_, args) {
      const pem = attempt('Cannot read the key', () => readFileSync(args.key, 'latin1'));
      if (!/BEGIN (\w+ )*PRIVATE KEY/.test(pem)) throw new CommandError(`${args.key} is not a private key`);
      return isEncrypted(pem);
    },
  }),
];
