// The keys that sign repositories.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { listDirIfExists, which, writeFileAtomic } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { Dict, dict, parseJson, splitLines, str, textAt, truthy, type Value } from '@brine/values';
import { attempt } from '../../file/errors.ts';
import { exists, isFile, realPath } from '../../file/paths.ts';
import { fetchSource, httpRequest, redactUrl } from '../../file/source/index.ts';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import type { Request } from './request.ts';

export const KEYRINGS = '/etc/apt/keyrings';
const TRUSTED_FOLDER = '/etc/apt/trusted.gpg.d';
const KEYSERVER_TIMEOUT_SECONDS = 120;

export const canUseAptKey = (): boolean => which('apt-key') !== undefined;

export function proxyVariables({ opts }: Context): Map<string, string> {
  const [host, port, user, password] = ['host', 'port', 'username', 'password'].map(
    (key) => opts.get(`proxy_${key}`) ?? null,
  );
  if (!truthy(host) || !truthy(port)) return new Map();
  const login =
    truthy(user) && truthy(password)
      ? `${[user, password].map((part) => encodeURIComponent(str(part ?? ''))).join(':')}@`
      : '';
  const url = `http://${login}${str(host ?? '')}:${str(port ?? '')}`;
  return new Map(['http_proxy', 'https_proxy'].map((name) => [name, url]));
}

/** Lends a gpg that knows no keys, and leaves nothing in root's home. */
function withGpg<T>(context: Context, use: (gpg: string[], home: string) => T): T {
  const home = mkdtempSync(join(tmpdir(), 'brine-gpg-'));
  try {
    return use(['gpg', '--batch', '--homedir', home], home);
  } finally {
    if (which('gpgconf')) runTool(context, ['gpgconf', '--homedir', home, '--kill', 'dirmngr']);
    rmSync(home, { recursive: true, force: true });
  }
}

/** The files that apt trusts for every source, or those of one folder. */
export function keyFiles(folder?: string): string[] {
  const inFolder = listDirIfExists(folder ?? TRUSTED_FOLDER).map((name) => join(folder ?? TRUSTED_FOLDER, name));
  return (folder ? inFolder : ['/etc/apt/trusted.gpg', ...inFolder.filter((path) => /\.(gpg|asc)$/.test(path))]).filter(
    isFile,
  );
}

/** Describes the keys in these files, by long ID. */
export function readKeys(context: Context, files: readonly string[]): Dict {
  const keys = new Dict();
  if (files.length === 0) return keys;
  const flags = ['--no-autostart', '--show-keys', '--with-colons', '--'];
  const { stdout } = withGpg(context, (gpg) => runTool(context, [...gpg, ...flags, ...files]));
  let [key, part] = [new Dict(), new Dict()];
  for (const line of splitLines(stdout)) {
    const fields = line.split(':');
    const field = (index: number): Value =>
      /^\d{1,15}$/.test(fields[index] ?? '') ? Number(fields[index]) : fields[index] || null;
    const [kind, , , , keyid = ''] = fields;
    if (kind === 'pub' || kind === 'sub') {
      const dates = { date_creation: field(5), date_expiration: field(6) };
      part = dict({ algorithm: field(3), bits: field(2), capability: field(11), ...dates, keyid, validity: field(1) });
      if (kind === 'pub') key = part;
      if (kind === 'pub') keys.set(keyid, key);
      else key.set('subkey', part);
    } else if (kind === 'fpr') part.set('fingerprint', field(9));
    else if (kind === 'uid') key.set('uid', field(9)).set('uid_hash', field(7));
  }
  return keys;
}

export function holdsKey(context: Context, files: readonly string[], keyid: string): boolean {
  const ending = keyid.replace(/^0x|\s/gi, '').toUpperCase();
  if (!/^[\dA-F]{8,64}$/.test(ending)) throw new CommandError(`'${keyid}' is not the ID or fingerprint of a key`);
  const keys = readKeys(context, files).values();
  return keys.some((key) => key instanceof Dict && textAt(key, 'fingerprint')?.endsWith(ending));
}

export function receiveKeys(context: Context, keyserver: string, keyids: readonly string[]): Buffer {
  return withGpg(context, (gpg, home) => {
    const env = Object.fromEntries(proxyVariables(context));
    // The proxy's URL may hold a password, so it travels in the environment.
    writeFileAtomic(join(home, 'dirmngr.conf'), 'honor-http-proxy\n', { durable: false });
    const request = [...gpg, '--keyserver', keyserver, '--recv-keys', ...keyids.map(operand)];
    const { status, stderr } = runTool(context, request, { env, timeoutSeconds: KEYSERVER_TIMEOUT_SECONDS });
    if (status !== 0) throw new CommandError(`Error: key retrieval failed: ${splitLines(stderr).at(-1)}`);
    return Buffer.from(`${toolOutput(context, [...gpg, '--armor', '--export'])}\n`);
  });
}

export function fetchKey(context: Context, url: string, saltenv: string): Buffer {
  const path = attempt(`Unable to fetch ${redactUrl(url)}`, () => fetchSource(context, url, { saltenv }));
  if (!path) throw new CommandError(`Error: file not found: ${redactUrl(url)}`);
  return readFileSync(path);
}

const ARMOUR = /^-----BEGIN PGP PUBLIC KEY BLOCK-----\s*$(.*?)^-----END /gms;
/** The first byte of a public-key packet, in each of its encodings. */
const KEY_PACKETS = [0x98, 0x99, 0x9a, 0xc6];

function unarmoured(key: Buffer): Buffer {
  const blocks = [...key.toString('latin1').matchAll(ARMOUR)];
  const bodies = blocks.map(([, body = '']) => Buffer.from(body.replace(/^(.*: .*|=.*)$/gm, ''), 'base64'));
  const binary = blocks.length > 0 ? Buffer.concat(bodies) : key;
  if (!KEY_PACKETS.includes(binary[0] ?? 0)) throw new CommandError('The key is not an OpenPGP public key');
  return binary;
}

/** Saves a key in the form that apt expects for the file's name. */
export function writeKeyring(path: string, key: Buffer): void {
  const binary = unarmoured(key);
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  writeFileAtomic(realPath(path), path.endsWith('.asc') ? key : binary, { mode: 0o644 });
}

export function addWithAptKey(context: Context, key: Buffer): void {
  toolOutput(context, ['apt-key', 'add', '-'], { input: unarmoured(key) });
}

export function ppaFingerprint({ opts }: Context, ppa: string): string {
  const url = `https://launchpad.net/api/1.0/~${ppa.replace('/', '/+archive/')}`;
  const { status, body } = httpRequest(opts, { url, headers: { accept: 'application/json' } });
  const archive = status === 200 ? parseJson(body.toString()) : null;
  const fingerprint = archive instanceof Dict && textAt(archive, 'signing_key_fingerprint');
  if (!fingerprint) throw new CommandError(`Launchpad gave no key for ${ppa} (HTTP ${status}). Please set keyid`);
  return fingerprint;
}

/** The file that `signed-by` names. That option may instead list fingerprints, or several files. */
function keyringOf({ wanted }: Request): string | undefined {
  return /^\/[^,]+/.exec(wanted.options.get('signed-by') ?? '')?.[0];
}

export function isKeyMissing(request: Request): boolean {
  const keyring = keyringOf(request);
  return Boolean(keyring && (request.key_url || request.key_text || request.keyid) && !exists(keyring));
}

/** The key that a request names, unless it is known by ID to be among these files already. */
function keyOf(context: Context, request: Request, files: readonly string[], isNew: boolean): Buffer | undefined {
  const { key_url, key_text, ppa } = request;
  if (key_url) return fetchKey(context, key_url, request.saltenv);
  if (key_text) return Buffer.from(key_text);
  const keyids = request.keyid ?? (ppa && isNew ? [ppaFingerprint(context, ppa)] : []);
  const keyserver = request.keyserver ?? (ppa && 'keyserver.ubuntu.com');
  if (keyids.length === 0) return undefined;
  if (!keyserver) throw new CommandError('both keyserver and keyid options required.');
  return keyids.every((id) => holdsKey(context, files, id)) ? undefined : receiveKeys(context, keyserver, keyids);
}

export function installKey(context: Context, request: Request, isNew: boolean): void {
  const keyring = keyringOf(request);
  const key = keyOf(context, request, keyring ? [keyring].filter(isFile) : keyFiles(), isNew);
  if (!key) return;
  const usesAptKey = request.aptkey && canUseAptKey();
  if (usesAptKey) addWithAptKey(context, key);
  // With signed-by, apt looks nowhere else.
  if (keyring && !(usesAptKey && exists(keyring))) writeKeyring(keyring, key);
  if (keyring || usesAptKey) return;
  if (!request.key_url) throw new CommandError("Without apt-key, a key needs 'signed-by' to say where it goes");
  writeKeyring(join(KEYRINGS, basename(request.key_url)), key);
}
