import { parseIp } from '@brine/match';
import { defineState, failed, param, reporting, succeeded } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { guarded } from '../../file/define.ts';
import { lineParam, linesParam } from '../config-files.ts';
import { HostsFile } from './file.ts';

const present = defineState({
  name: 'host.present',
  doc: 'Gives a name one or more addresses in the hosts file. With `clean`, its other addresses lose the name.',
  params: { name: lineParam(), ip: linesParam(), comment: lineParam(''), clean: param.flag(false) },
  plan: (context, { name, ip, comment, clean }) =>
    guarded(() => {
      const file = new HostsFile(context);
      const wanted = [...new Set(ip)];
      const added = wanted.filter((address) => !file.has(address, name));
      const invalid = added.find((address) => !parseIp(address));
      if (invalid !== undefined) return failed(`Invalid IP Address for ${name} (${invalid})`);
      const commented = wanted.filter(
        (address) => comment && (added.includes(address) || file.address(address)?.comment !== comment),
      );
      const others = file.addressesOf(name).filter((address) => !wanted.includes(address));
      const removed = clean ? others : [];
      for (const address of clean ? [] : others) context.warn(strayAddressWarning(name, address));
      const settled = file
        .addressesOf(name)
        .filter((address) => wanted.includes(address) && !commented.includes(address))
        .map((address) => `Host ${name} (${address}) already present`);
      const changes = dict({
        added: each(added, name),
        comment_added: each(commented, comment),
        removed: each(removed, name),
      });
      if (changes.size === 0) return succeeded(settled.join('\n'));
      const pending = [
        ...added.map((address) => `Host ${name} (${address}) would be added`),
        ...commented.map((address) => `Comment for ${address} (${comment}) would be added`),
        ...removed.map((address) => `Host ${name} (${address}) would be removed`),
      ];
      const done = [
        ...added.map((address) => `Added host ${name} (${address})`),
        ...commented.map((address) => `Set comment for host ${address} (${comment})`),
        ...removed.map((address) => `Removed host ${name} (${address})`),
      ];
      const apply = () => {
        for (const address of added) new HostsFile(context).add(address, name);
        for (const address of commented) new HostsFile(context).setComment(address, comment);
        for (const address of removed) new HostsFile(context).remove(address, name);
        return succeeded([...settled, ...done].join('\n'), changes);
      };
      return { comment: [...settled, ...pending].join('\n'), changes, apply };
    }),
});

function each(addresses: string[], text: string): Dict | undefined {
  return addresses.length > 0 ? new Dict(addresses.map((address) => [address, [text]])) : undefined;
}

function strayAddressWarning(name: string, address: string): string {
  return `Host ${name} present for IP address ${address}. To get rid of this warning, either run this state with 'clean' set to True to remove ${name} from ${address}, or add ${address} to the 'ip' argument.`;
}

const absent = defineState({
  name: 'host.absent',
  doc: 'Removes a name from one or more addresses in the hosts file.',
  params: { name: param.text(), ip: param.texts() },
  plan: (context, { name, ip }) =>
    guarded(() => {
      const listed = new HostsFile(context).addressesOf(name).filter((address) => ip.includes(address));
      const report = (describe: (pair: string) => string): string =>
        ip
          .map((address) =>
            listed.includes(address) ? describe(`${name} (${address})`) : `Host ${name} (${address}) already absent`,
          )
          .join('\n');
      const comment = report((pair) => `Host ${pair} needs to be removed`);
      if (listed.length === 0) return succeeded(comment);
      return {
        comment,
        foresee: reporting({ host: name }),
        apply() {
          for (const address of listed) new HostsFile(context).remove(address, name);
          return succeeded(
            report((pair) => `Removed host ${pair}`),
            { host: name },
          );
        },
      };
    }),
});

const only = defineState({
  name: 'host.only',
  doc: 'Gives an address exactly these names in the hosts file. An empty list removes the address.',
  params: { name: lineParam(), hostnames: linesParam() },
  plan: (context, { name, hostnames }) =>
    guarded(() => {
      const file = new HostsFile(context);
      const old = file.address(name)?.aliases.join(' ') ?? '';
      const wanted = hostnames.map((hostname) => hostname.trim()).join(' ');
      if (old === wanted) return succeeded(`IP address ${name} already set to "${wanted}"`);
      const change = `${name} from "${old}" to "${wanted}"`;
      return {
        comment: `Would change ${change}`,
        foresee: reporting(new Dict([[name, dict({ old, new: wanted })]])),
        apply() {
          file.replace(name, wanted, null);
          return succeeded(`successfully changed ${change}`, new Dict([[name, dict({ old, new: wanted })]]));
        },
      };
    }),
});

export const hostStates = [present, absent, only];
