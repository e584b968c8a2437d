import { execFile } from 'node:child_process';
import { hostname } from 'node:os';
import { hostsEntriesFor, readHostsFile } from '@brine/host';
import { Dict, dict, dictAt, type Fields, textsAt } from '@brine/values';
import { fqdnGrains } from './names.ts';
import { attempt, fieldsOf } from './probe.ts';
import { isBlacklisted, readGrainsFile } from './static.ts';

/** The grains that need DNS, to be merged over `grains`. It never fails, and leaves out what the user has set. */
export async function resolveNetworkGrains(opts: Dict, grains: Dict): Promise<Dict> {
  const [names, fqdns] = await Promise.all([
    canonicalName(),
    opts.get('enable_fqdns_grains') === true ? reverseNames(grains) : undefined,
  ]);
  const own = [attempt(() => readGrainsFile(opts)), dictAt(opts, 'grains')];
  const found = [...dict({ ...names, fqdns })];
  return new Dict(found.filter(([name]) => !isBlacklisted(opts, name) && !own.some((set) => set?.has(name))));
}

async function canonicalName(): Promise<Fields> {
  if (hostsEntriesFor(hostname(), readHostsFile()).length > 0) return {};
  // Node's own resolver does not give the canonical name.
  const rows = await getent('ahosts', hostname());
  const fqdn = rows[0]?.[2];
  const addresses = rows.flatMap(([address]) => address ?? []);
  return fqdn === undefined ? {} : fqdnGrains(fqdn, addresses);
}

const CONCURRENT_LOOKUPS = 8;

async function reverseNames(grains: Dict): Promise<string[]> {
  const pending = [...textsAt(grains, 'ipv4'), ...textsAt(grains, 'ipv6')].filter((ip) => !/^(?:127\.|::1$)/.test(ip));
  const found = new Set<string>();
  while (pending.length > 0) {
    const answers = await Promise.all(pending.splice(0, CONCURRENT_LOOKUPS).map((ip) => getent('hosts', ip)));
    for (const [, ...names] of answers.flat()) {
      const name = names.find((candidate) => candidate.includes('.')) ?? names[0];
      if (name !== undefined) found.add(name);
    }
  }
  return [...found].sort();
}

const LOOKUP_TIMEOUT_MS = 10_000;

function getent(database: string, key: string): Promise<string[][]> {
  return new Promise((resolve) => {
    execFile('getent', [database, '--', key], { timeout: LOOKUP_TIMEOUT_MS }, (error, stdout) =>
      resolve(error ? [] : stdout.trim().split('\n').map(fieldsOf)),
    );
  });
}
