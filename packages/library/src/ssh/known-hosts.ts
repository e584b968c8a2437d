import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findUser, runProgram, type UserAccount } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { option, requireProgram, switches } from '../accounts/tools.ts';
import { linesOf, toByteText } from '../file/content.ts';
import { attempt } from '../file/errors.ts';
import { isAbsolute, isFile, joinPath } from '../file/paths.ts';
import { withFinalNewline } from './authorized-keys.ts';
import { fingerprintOf, isKeyText, keyType } from './keys.ts';
import { editUserFile, readByteText } from './user-file.ts';

/** A fault that Salt's functions return as data. */
export class KnownHostsError extends CommandError {}

export interface HostsFile {
  readonly path: string;
  readonly owner: UserAccount | undefined;
}

export interface Host {
  readonly hostname: string;
  readonly port: number | null;
  readonly fingerprint_hash_type: string | null;
}

export interface Scan extends Host {
  readonly enc: string | null;
  readonly hash_known_hosts: boolean;
  readonly timeout: number;
}

export interface WantedHost extends Scan {
  readonly key: string | null;
  readonly fingerprint: string | null;
}

export type HostKey = { hostname: string; key: string; enc: string; fingerprint?: string; port?: number };

const SSH_PORT = 22;
const SCAN_ATTEMPTS = 5;

export function configOrDefault(user: string | null, config: string | null): string {
  return config ?? (user ? '.ssh/known_hosts' : '/etc/ssh/ssh_known_hosts');
}

export function locate({ user, config }: { user: string | null; config: string | null }): HostsFile {
  const owner = user ? findUser(user) : undefined;
  if (user && !owner) throw new KnownHostsError(`User ${user} does not exist`);
  const path = joinPath(owner?.home ?? '', configOrDefault(user, config));
  if (!isAbsolute(path)) throw new KnownHostsError('Cannot determine absolute path to file.');
  return { path, owner };
}

function entryName({ hostname, port }: Pick<Host, 'hostname' | 'port'>): string {
  return !port || port === SSH_PORT ? hostname : `[${hostname}]:${port}`;
}

function parseEntries(output: string, hashType: string | null): HostKey[] {
  return output.split('\n').flatMap((line) => {
    const [hostname = '', enc = '', key = ''] = line.trim().split(/\s+/);
    return /^[#@]/.test(hostname) || !isKeyText(key)
      ? []
      : { hostname, key, enc, fingerprint: fingerprintOf(key, hashType) };
  });
}

/** Only `ssh-keygen` matches hashed names and patterns just as `ssh` does. */
function search({ path }: HostsFile, host: Host): string {
  return isFile(path) ? runProgram(requireProgram('ssh-keygen'), ['-F', entryName(host), '-f', path]).stdout : '';
}

export function storedKeys(file: HostsFile, host: Host): HostKey[] {
  return parseEntries(search(file, host), host.fingerprint_hash_type);
}

export function scanKeys(scan: Scan): HostKey[] {
  const options = [...option('-p', scan.port), ...option('-t', scan.enc), ...switches({ '-H': scan.hash_known_hosts })];
  const args = [...options, ...option('-T', scan.timeout), '--', scan.hostname];
  for (let attempts = 1; ; attempts++) {
    const { stdout, stderr } = runProgram(requireProgram('ssh-keyscan'), args);
    if (stdout || stderr || attempts === SCAN_ATTEMPTS) return parseEntries(stdout, scan.fingerprint_hash_type);
  }
}

export function statusOfHost(
  stored: readonly HostKey[],
  { key, fingerprint }: Pick<WantedHost, 'key' | 'fingerprint'>,
) {
  if (stored.length === 0) return 'add';
  const matches = (entry: HostKey): boolean => (key ? entry.key === key : entry.fingerprint === fingerprint);
  return (!key && !fingerprint) || stored.some(matches) ? 'exists' : 'update';
}

/** Refuses what could never be stored, before anything is read or scanned. */
export function checkWanted({ hostname, port, key, enc, fingerprint, ...wanted }: WantedHost): void {
  const refuse = (problem: string): never => {
    throw new KnownHostsError(problem);
  };
  if (key && fingerprint && fingerprintOf(key, wanted.fingerprint_hash_type) !== fingerprint) {
    refuse('Specify either "key" or "fingerprint", not both.');
  }
  if (key && !enc) refuse('Required argument "enc" if using "key" argument.');
  if (key && !isKeyText(key)) refuse('Invalid public ssh key, most likely has spaces or invalid syntax');
  if (/\s/.test(hostname)) refuse('A host name cannot hold white space');
  if (port && port !== SSH_PORT && wanted.hash_known_hosts) {
    refuse('argument port can not be used in conjunction with argument hash_known_hosts');
  }
}

/** `enc` is what `ssh-keyscan -t` takes: types between commas, by either name. */
function isOfType(type: string, enc: string | null): boolean {
  const matches = (name: string): boolean => (name === 'ecdsa' ? type.startsWith('ecdsa-') : type === keyType(name));
  return enc === null || enc.split(',').some(matches);
}

function obtainKeys(wanted: WantedHost): HostKey[] {
  const { hostname, key, enc, fingerprint } = wanted;
  const port = wanted.port && wanted.port !== SSH_PORT ? wanted.port : undefined;
  if (key && enc) return [{ hostname, enc: keyType(enc), key, port }];
  const offered = scanKeys(wanted);
  if (offered.length === 0) throw new KnownHostsError('Unable to receive remote host keys');
  // A scan proves nothing: an impostor could offer the true key beside one of its own.
  const vouched = offered.filter((entry) => !fingerprint || entry.fingerprint === fingerprint);
  if (vouched.length > 0) return vouched;
  throw new KnownHostsError(
    'Remote host public keys found but none of their fingerprints match the one you have provided',
  );
}

export type SetHostResult =
  { status: 'exists'; keys: string[] } | { status: 'updated'; old: HostKey[] | null; new: HostKey[] };

export function setHost(file: HostsFile, wanted: WantedHost): SetHostResult {
  checkWanted(wanted);
  const stored = storedKeys(file, wanted);
  const keys = stored.filter(({ enc }) => isOfType(enc, wanted.enc)).map(({ key }) => key);
  const isPinned = wanted.key ?? wanted.fingerprint;
  if (isPinned && statusOfHost(stored, wanted) === 'exists') return { status: 'exists', keys };
  const fresh = obtainKeys(wanted);
  const isSame = fresh.length === new Set(keys).size && fresh.every(({ key }) => keys.includes(key));
  if (isSame) return { status: 'exists', keys };

  const found = [...search(file, wanted).matchAll(/^# Host .* found: line (\d+) *\n[^@\s]\S*\s+(\S+)/gm)];
  const stale = found.filter(([, , type = '']) => isOfType(type, wanted.enc)).map(([, line]) => Number(line) - 1);
  const added = fresh.map(({ hostname, enc, key }) => `${wanted.key ? entryName(wanted) : hostname} ${enc} ${key}\n`);
  edit(file, (text) => {
    const kept = linesOf(text).filter((_, index) => !stale.includes(index));
    return withFinalNewline(kept.join('')) + toByteText(added.join(''));
  });
  if (wanted.key && wanted.hash_known_hosts) hashHosts(file);
  return { status: 'updated', old: stored.length > 0 ? stored : null, new: fresh };
}

function edit({ path, owner }: HostsFile, change: (text: string) => string): void {
  attempt("Couldn't write to known hosts file", () => editUserFile(path, owner, change));
}

/** Has `ssh-keygen` rewrite a private copy, since it would follow a user's links. Gives what it said. */
function rewriteWithKeygen(file: HostsFile, args: readonly string[]): string {
  if (!isFile(file.path)) throw new KnownHostsError(`Known hosts file ${file.path} does not exist`);
  const folder = mkdtempSync(join(tmpdir(), 'brine-'));
  const copy = join(folder, 'known_hosts');
  let said = '';
  try {
    edit(file, (text) => {
      writeFileSync(copy, text, 'latin1');
      const { status, stdout, stderr } = runProgram(requireProgram('ssh-keygen'), [...args, '-f', copy]);
      said = (stdout + stderr).replaceAll(copy, () => file.path).trimEnd();
      if (status !== 0) throw new CommandError(said);
      if (isFile(`${copy}.old`)) editUserFile(`${file.path}.old`, file.owner, () => text);
      return readByteText(copy);
    });
    return said;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function hashHosts(file: HostsFile): string {
  return rewriteWithKeygen(file, ['-H']);
}

export function removeHost(file: HostsFile, host: Pick<Host, 'hostname' | 'port'>): string {
  return rewriteWithKeygen(file, ['-R', entryName(host)]);
}
