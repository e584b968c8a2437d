import { hostname } from 'node:os';
import { fieldsOf } from '@brine/grains';
import { formatIp } from '@brine/match';
import { type Context, defineFunction, param } from '@brine/plugin';
import { readLines, writeLines, writeSetting } from '../machine/config-files.ts';
import { usesSystemd } from '../machine/tools.ts';
import { runTool, toolOutput } from '../service/tools.ts';
import { ownHosts } from './interfaces.ts';
import { hostWord } from './reach.ts';

/** The first name with a dot that the name service has for a name or address, or else its first name. */
function fullNameOf(context: Context, key: string): string | undefined {
  const [, ...names] = fieldsOf(runTool(context, ['getent', 'hosts', '--', key]).stdout.split('\n', 1).join());
  return names.find((name) => name.includes('.')) ?? names[0];
}

const ownFqdn = (context: Context): string => fullNameOf(context, hostname()) ?? hostname();

function renameInHostsFile(old: string, name: string): void {
  // Renaming this one would cut the host off from itself.
  if (old === 'localhost') return;
  const renamed = (line: string): string =>
    fieldsOf(line)
      .map((word) => (word === old ? name : word))
      .join('\t');
  writeLines(
    '/etc/hosts',
    readLines('/etc/hosts').map((line) => `${renamed(line)}\n`),
  );
}

const modHostname = defineFunction({
  name: 'network.mod_hostname',
  aliases: ['system.set_computer_name'],
  doc: 'Renames this host, now and for later boots, and replaces the old name in /etc/hosts.',
  params: { hostname: param.value() },
  run(context, args) {
    if (args.hostname === null) return false;
    const name = hostWord(param.text().convert(args.hostname));
    const viaSystemd = usesSystemd('hostnamectl');
    const old = viaSystemd ? toolOutput(context, ['hostnamectl', '--static']) || hostname() : ownFqdn(context);
    toolOutput(context, viaSystemd ? ['hostnamectl', 'set-hostname', name] : ['hostname', name]);
    renameInHostsFile(old, name);
    if (!viaSystemd) writeLines('/etc/hostname', [`${name}\n`]);
    writeSetting('/etc/sysconfig/network', 'HOSTNAME', name, 'skip');
    return true;
  },
});

export const nameFunctions = [
  modHostname,
  defineFunction({
    name: 'network.get_hostname',
    aliases: ['system.get_computer_name'],
    doc: "Returns the kernel's name for this host.",
    params: {},
    run: () => hostname(),
  }),
  defineFunction({
    name: 'network.get_fqdn',
    doc: "Returns this host's fully qualified name.",
    params: {},
    run: ownFqdn,
  }),
  defineFunction({
    name: 'network.fqdns',
    doc: "Looks up the name of each of this host's addresses, loopback aside.",
    params: {},
    run(context) {
      const names = [...ownHosts(4), ...ownHosts(6)].flatMap(
        ({ address }) => fullNameOf(context, formatIp(address)) ?? [],
      );
      return { fqdns: [...new Set(names)].sort() };
    },
  }),
];
