import { machine, release, type } from 'node:os';
import { BRINE_VERSION, SALT_VERSION } from '@brine/grains';

/** Scripts read the second word, so that is the release of Salt that Brine matches. */
export function versionLine(command: string): string {
  return `${command} ${SALT_VERSION} (Brine ${BRINE_VERSION})`;
}

export function versionsReport(): string {
  const sections = {
    'Salt Version': { Salt: SALT_VERSION, Brine: BRINE_VERSION },
    'Dependency Versions': { Node: process.versions.node, OpenSSL: process.versions.openssl },
    'System Versions': { machine: machine(), release: release(), system: type() },
  };
  const rows = (fields: object): string[] =>
    Object.entries(fields).map(([name, value]) => `${name.padStart(14)}: ${value}`);
  return Object.entries(sections)
    .map(([title, fields]) => [`${title}:`, ...rows(fields)].join('\n'))
    .join('\n\n');
}
