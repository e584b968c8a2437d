import { findUser, isInside, type UserAccount } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { fromByteText, toByteText } from '../file/content.ts';
import { attempt } from '../file/errors.ts';
import { isDirectory, joinPath } from '../file/paths.ts';
import { fetchSource } from '../file/source/index.ts';
import { isKeyText, keyType } from './keys.ts';
import { editUserFile, readByteText } from './user-file.ts';

export interface AuthorizedKey {
  readonly key: string;
  readonly enc: string;
  readonly comment: string;
  readonly options: readonly string[];
}

/** Whose keys, and sshd's `AuthorizedKeysFile` pattern for them. */
export interface KeyFile {
  readonly user: string;
  readonly config: string;
}

export type KeyStatus = 'add' | 'update' | 'exists';

/** Options may hold anything between quotes, even what looks like a key. */
const KEY_LINE =
  /^(?:((?:[^"]|"(?:[^"\\]|\\.)*")*?)(?<!\s)\s+)??((?:sk-)?(?:ssh-|ecdsa-|rsa-sha2-)[\w@.-]+)\s+(\S+)\s*(.*)$/s;

export function parseKeyLine(line: string): AuthorizedKey | undefined {
  const [, options, enc, key, comment = ''] = (!/^\s*#/.test(line) && KEY_LINE.exec(line.trim())) || [];
  return enc && key ? { key, enc, comment, options: options ? options.split(',') : [] } : undefined;
}

function formatKeyLine({ key, enc, comment, options }: AuthorizedKey): string {
  return `${options.length > 0 ? `${options.join()} ` : ''}${enc} ${key} ${comment}`;
}

function keysAt(path: string): Map<string, AuthorizedKey> {
  const lines = attempt(`Problem reading ssh key file ${path}`, () => readByteText(path)).split('\n');
  const entries = lines.flatMap((line) => parseKeyLine(fromByteText(line)) ?? []).filter(({ key }) => isKeyText(key));
  return new Map(entries.map((entry) => [entry.key, { ...entry, comment: singleSpaced(entry.comment) }]));
}

const singleSpaced = (text: string): string => text.trim().replace(/\s+/g, ' ');

function pathOf(account: UserAccount, config: string): string {
  const tokens: Record<string, string> = { '%%': '%', '%u': account.name, '%h': account.home };
  const expanded = config.replace(/%.?/gs, (token) => {
    if (tokens[token] !== undefined) return tokens[token];
    const problem = token === '%' ? "Last character can't be escape character" : `unknown token character "${token}"`;
    throw new CommandError(`AuthorizedKeysFile path: ${problem}`);
  });
  return joinPath(account.home, expanded);
}

/** Empty when the user or the file does not exist. */
export function readKeys({ user, config }: KeyFile): Map<string, AuthorizedKey> {
  const account = findUser(user);
  return account ? keysAt(pathOf(account, config)) : new Map();
}

/** Undefined when there is no such file. */
export function readSourceKeys(context: Context, source: string, saltenv: string): AuthorizedKey[] | undefined {
  const path = fetchSource(context, source, { saltenv });
  return path === undefined ? undefined : [...keysAt(path).values()];
}

export function statusOf(held: ReadonlyMap<string, AuthorizedKey>, wanted: AuthorizedKey): KeyStatus {
  const line = formatKeyLine({ ...wanted, enc: keyType(wanted.enc), comment: singleSpaced(wanted.comment) });
  const current = held.get(wanted.key);
  if (!current) return 'add';
  return formatKeyLine(current) === line ? 'exists' : 'update';
}

function editKeys({ user, config }: KeyFile, edit: (text: string) => string): boolean {
  const account = findUser(user);
  if (!account) return false;
  const path = pathOf(account, config);
  if (isInside(account.home, path) && !isDirectory(account.home)) return false;
  attempt('Could not write to key file', () => editUserFile(path, account, edit));
  return true;
}

/** Puts `lines` in place of each line that holds this key. As in Salt, blank lines go. */
function replaceKey(text: string, key: string, lines: readonly string[]): string {
  return text
    .split('\n')
    .map((line) => line.replace(/^[ \t]+|(?<![ \t\r])[ \t\r]+$/g, ''))
    .flatMap((line) => (parseKeyLine(line)?.key === key ? lines : line || []))
    .map((line) => `${line}\n`)
    .join('');
}

export type SetResult = 'new' | 'replace' | 'no change' | 'fail' | 'invalid' | 'Invalid public key';

/** Why this cannot be written as one line of the file, in Salt's words. */
export function faultOf({ key, comment, options }: AuthorizedKey): SetResult | undefined {
  if (/\s/.test(key) || /[\r\n]/.test(comment.trimEnd() + options.join())) return 'invalid';
  return isKeyText(key) ? undefined : 'Invalid public key';
}

export function setKey(file: KeyFile, wanted: AuthorizedKey): SetResult {
  const fault = faultOf(wanted);
  if (fault) return fault;
  const status = statusOf(readKeys(file), wanted);
  if (status === 'exists') return 'no change';
  const line = toByteText(formatKeyLine({ ...wanted, enc: keyType(wanted.enc), comment: wanted.comment.trimEnd() }));
  const edit = (text: string): string =>
    status === 'update' ? replaceKey(text, wanted.key, [line]) : `${withFinalNewline(text)}${line}\n`;
  if (!editKeys(file, edit)) return 'fail';
  return status === 'add' ? 'new' : 'replace';
}

export function withFinalNewline(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

/** The gravest of the results. */
export function setKeys(file: KeyFile, keys: readonly AuthorizedKey[]): SetResult {
  const results = keys.map((key) => setKey(file, key));
  const ranked = ['fail', 'invalid', 'Invalid public key', 'replace', 'new'] as const;
  return ranked.find((result) => results.includes(result)) ?? 'no change';
}

export function removeKeys(file: KeyFile, keys: readonly string[]): 'Key removed' | 'Key not present' {
  const held = readKeys(file);
  if (!keys.some((key) => held.has(key))) return 'Key not present';
  editKeys(file, (text) => keys.reduce((rest, key) => replaceKey(rest, key, []), text));
  return 'Key removed';
}

/** Options that are given replace those of each key. */
export function withOptions(keys: readonly AuthorizedKey[], options: readonly string[] | null): AuthorizedKey[] {
  return keys.map((key) => (options?.length ? { ...key, options } : key));
}
