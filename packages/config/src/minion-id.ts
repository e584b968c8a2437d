import { mkdirSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import {
  errorMessage,
  type HostsEntry,
  hostsEntriesFor,
  readHostsFile,
  readTextIfExists,
  writeFileAtomic,
} from '@brine/host';
import { type Dict, textAt, truthy } from '@brine/values';

const IPV4 = /^\d+(?:\.\d+){3}$/;

/** The configured id, or else the remembered one, or else a guess, which is remembered if `remember`. */
export function resolveId(opts: Dict, remember: boolean, warn: (message: string) => void): string {
  const id = textAt(opts, 'id') || cachedOrGuessedId(opts, remember, warn);
  const domain = textAt(opts, 'append_domain');
  const complete = !domain || id.endsWith(domain) || id.endsWith('.') || (IPV4.test(id) && !textAt(opts, 'id'));
  return complete ? id : `${id}.${domain}`;
}

function cachedOrGuessedId(opts: Dict, remember: boolean, warn: (message: string) => void): string {
  if (opts.get('minion_id_caching') === false) return adjust(guessId(hostname(), readHostsFile()), opts);
  // Salt keeps this file in one place, whatever the config folder is.
  const path = join(textAt(opts, 'root_dir') ?? '/', 'etc/salt/minion_id');
  let id: string | undefined;
  try {
    const cached = readTextIfExists(path)?.split('\n', 1)[0]?.trim();
    if (cached && cached !== 'localhost') return cached;
    id = adjust(guessId(hostname(), readHostsFile()), opts);
    if (remember) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileAtomic(path, id, { mode: 0o644 });
    }
  } catch (error) {
    if (remember) warn(`Cannot keep the minion id in ${path}: ${errorMessage(error)}`);
  }
  return id ?? adjust(guessId(hostname(), readHostsFile()), opts);
}

function adjust(guess: string, opts: Dict): string {
  const id = truthy(opts.get('minion_id_lowercase')) ? guess.toLowerCase() : guess;
  const domain = opts.get('minion_id_remove_domain');
  if (domain === true && !IPV4.test(id)) return id.replace(/\..*/, '');
  const matches = typeof domain === 'string' && id.toLowerCase().endsWith(`.${domain.toLowerCase()}`);
  return matches ? id.slice(0, -domain.length - 1) : id;
}

const LOOPBACK_NAME = /^(?:localhost|ip6-|ipv6-|127\.\d|0\.0\.0\.0|::1|fe0[02]::)/;

/** The host's full name as /etc/hosts gives it, or else any name or address that is not loopback's. */
export function guessId(host: string, hosts: readonly HostsEntry[]): string {
  const address = hostsEntriesFor(host, hosts)[0]?.address;
  const names = hosts.find((entry) => entry.address === address)?.names ?? [];
  const loopbackNames = hosts.filter((entry) => /^(?:127\.|::1$)/.test(entry.address)).flatMap((entry) => entry.names);
  const candidates = [names.find((name) => name.includes('.')) ?? names[0] ?? '', host, ...loopbackNames];
  return candidates.find((name) => name !== '' && !LOOPBACK_NAME.test(name)) ?? firstAddress() ?? 'localhost';
}

function firstAddress(): string | undefined {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return addresses.find(({ family, internal }) => family === 'IPv4' && !internal)?.address;
}
