import { defineFunction, param } from '@brine/plugin';
import { lineParam } from '../config-files.ts';
import { HostsFile } from './file.ts';

const pair = { ip: lineParam(), alias: lineParam() };

export const hostsFunctions = [
  defineFunction({
    name: 'hosts.list_hosts',
    doc: 'Returns the names and the comment of each address in the hosts file. The `hosts.file` option sets its path.',
    params: {},
    run: (context) => new HostsFile(context).toDict(),
  }),
  defineFunction({
    name: 'hosts.get_ip',
    doc: 'Returns the first address that has a name, or an empty string.',
    params: { host: param.text() },
    run: (context, { host }) => new HostsFile(context).addressesOf(host)[0] ?? '',
  }),
  defineFunction({
    name: 'hosts.get_alias',
    doc: 'Lists the names of an address.',
    params: { ip: param.text() },
    run: (context, { ip }) => new HostsFile(context).address(ip)?.aliases ?? [],
  }),
  defineFunction({
    name: 'hosts.has_pair',
    doc: 'Tells whether an address has a name, or all the names of a list.',
    params: { ip: param.text(), alias: param.texts() },
    run(context, { ip, alias }) {
      const known = new HostsFile(context).address(ip)?.aliases;
      return known !== undefined && alias.every((name) => known.includes(name));
    },
  }),
  defineFunction({
    name: 'hosts.set_host',
    doc: 'Replaces the names of an address. An empty `alias` removes the address.',
    params: { ...pair, comment: lineParam(null) },
    run(context, { ip, alias, comment }) {
      new HostsFile(context).replace(ip, alias, comment);
      return true;
    },
  }),
  defineFunction({
    name: 'hosts.add_host',
    doc: 'Adds a name to an address.',
    params: pair,
    run(context, { ip, alias }) {
      new HostsFile(context).add(ip, alias);
      return true;
    },
  }),
  defineFunction({
    name: 'hosts.rm_host',
    doc: 'Removes a name from an address, and the address with its last name.',
    params: pair,
    run(context, { ip, alias }) {
      new HostsFile(context).remove(ip, alias);
      return true;
    },
  }),
  defineFunction({
    name: 'hosts.set_comment',
    doc: 'Sets the comment of an address. It is False if the address is not listed.',
    params: { ip: lineParam(), comment: lineParam() },
    run(context, { ip, comment }) {
      const file = new HostsFile(context);
      if (!file.address(ip)) return false;
      file.setComment(ip, comment);
      return true;
    },
  }),
];
