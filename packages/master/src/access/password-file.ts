import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { sameSecret } from '@brine/crypto';
import { OptionError } from '@brine/host';
import { type Dict, didYouMean, str } from '@brine/values';
import type { Backend } from './backend.ts';
import { fitsHtpasswd } from './htpasswd.ts';

const DEFAULTS = {
  filename: '',
  filetype: 'text',
  hashtype: 'plaintext',
  field_separator: ':',
  username_field: '1',
  password_field: '2',
  realm: '',
};
const CHOICES = {
  filetype: ['text', 'htpasswd', 'htdigest'],
  hashtype: ['plaintext', 'md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'],
};

type Settings = typeof DEFAULTS;

/** The file is read for each login, so a changed password counts at once. */
export function fileBackend(section: Dict): Backend {
  const settings = readSettings(section);
  return async (username, password) => {
    const lines = (await readFile(settings.filename, 'utf8')).split(/[\r\n]/).map((line) => line.trim());
    return (await isListed(settings, lines, username, password)) ? [] : undefined;
  };
}

async function isListed(settings: Settings, lines: string[], username: string, password: string): Promise<boolean> {
  const { filetype, hashtype, realm } = settings;
  const rows = lines
    .filter((line) => !line.startsWith('#'))
    .map((line) => line.split(filetype === 'text' ? settings.field_separator : ':'));
  const hex = (algorithm: string, text: string): string => createHash(algorithm).update(text).digest('hex');
  if (filetype === 'htpasswd') return fitsHtpasswd(password, rows.find(([name]) => name === username)?.[1] ?? '');
  if (filetype === 'htdigest') {
    const stored = rows.find(([name, itsRealm]) => name === username && itsRealm === realm)?.[2];
    return sameSecret(stored ?? '', hex('md5', `${username}:${realm}:${password}`));
  }
  const row = rows.find((fields) => fields[Number(settings.username_field) - 1] === username);
  const stored = row?.[Number(settings.password_field) - 1];
  return sameSecret(stored ?? '', hashtype === 'plaintext' ? password : hex(hashtype, password));
}

function readSettings(section: Dict): Settings {
  const fail = (name: string, problem: string): never => {
    throw new OptionError(['external_auth', 'file', `^${name}`], `external_auth: file: '^${name}' ${problem}`);
  };
  const settings = { ...DEFAULTS };
  for (const [key, value] of section) {
    if (!str(key).startsWith('^')) continue;
    const name = str(key).slice(1);
    if (!Object.hasOwn(DEFAULTS, name))
      fail(name, `is not a setting. ${didYouMean(name, Object.keys(DEFAULTS)).trim()}`);
    settings[name as keyof Settings] = value === null ? '' : str(value);
  }
  for (const name of ['filetype', 'hashtype'] as const) {
    if (!CHOICES[name].includes(settings[name])) fail(name, `must be one of ${CHOICES[name].join(', ')}`);
  }
  for (const name of ['username_field', 'password_field'] as const) {
    if (!/^[1-9]\d*$/.test(settings[name])) fail(name, 'must be a number from 1 up');
  }
  const required = ['filename', 'field_separator', ...(settings.filetype === 'htdigest' ? ['realm'] : [])];
  for (const name of required) if (settings[name as keyof Settings] === '') fail(name, 'is missing');
  return settings;
}
