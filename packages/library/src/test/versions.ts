import { machine, release, type } from 'node:os';
import { type Context, defineFunction } from '@brine/plugin';
import { type Dict, dict, str } from '@brine/values';

function versionSections({ grains }: Context): [string, Dict][] {
  const grain = (key: string): string => str(grains.get(key) ?? '');
  const { node, openssl, uv, v8 } = process.versions;
  return [
    ['Salt Version', dict({ Salt: grain('saltversion'), Brine: grain('brineversion') })],
    ['Dependency Versions', dict({ 'Node.js': node, libuv: uv, OpenSSL: openssl, V8: v8 })],
    ['System Versions', dict({ dist: grain('osfinger'), machine: machine(), release: release(), system: type() })],
  ];
}

export const versionFunctions = [
  defineFunction({
    name: 'test.versions_information',
    doc: 'Returns the versions of Brine, the Salt release that it matches, its runtime and the system.',
    params: {},
    run: (context) => dict().update(versionSections(context)),
  }),
  defineFunction({
    name: 'test.versions_report',
    aliases: ['test.versions'],
    doc: 'As `test.versions_information`, laid out as text.',
    params: {},
    run: (context) =>
      versionSections(context)
        .flatMap(([title, versions]) => [
          `${title}:`,
          ...[...versions].map(([name, version]) => `${str(name).padStart(14)}: ${str(version)}`),
          ' ',
        ])
        .join('\n'),
  }),
];
