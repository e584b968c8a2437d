// Turns a state's arguments into the text of a rule, in the order that Salt uses.
import type { Dict } from '@brine/values';
import { RuleArguments } from '../shared.ts';

/** Salt's examples pass this, as for iptables; nft needs no such thing. */
const NEEDLESS = ['match'];

const descending = (ports: string): string =>
  ports
    .split(',')
    .map((port) => port.trim())
    .sort((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10))
    .join(', ');

/** `family` is nft's own name for it. `unused` are the arguments that play no part in the rule. */
export function buildRule(kwargs: Dict, family: string): { rule: string; unused: string[] } {
  const args = new RuleArguments(kwargs);
  const part = (keys: string, format: (value: string) => string): string[] => {
    const value = keys
      .split(' ')
      .map((key) => args.take(key))
      .find((text) => text !== undefined);
    return value === undefined ? [] : [format(value)];
  };
  const hasPorts = ['dport', 'sport', 'dports', 'sports'].some((key) => args.has(key));
  const proto = hasPorts ? (args.take('proto') ?? '') : '';
  // The other families carry both kinds of address.
  const layer = (address: string): string => (family.startsWith('ip') ? family : address.includes(':') ? 'ip6' : 'ip');
  const parts = [
    ...part('if', (name) => `meta iifname ${name}`),
    ...part('of', (name) => `meta oifname ${name}`),
    ...part('connstate', (states) => `ct state { ${states} }`),
    ...['icmp', 'icmpv6'].flatMap((kind) => part(`${kind}-type`, (types) => `${kind} type { ${types} }`)),
    ...part('pkttype', (types) => `meta pkttype { ${types} }`),
    ...part('counter', () => 'counter'),
    ...part('saddr source', (address) => `${layer(address)} saddr ${address}`),
    ...part('daddr destination', (address) => `${layer(address)} daddr ${address}`),
    ...['dport', 'sport'].flatMap((end) => part(end, (ports) => `${proto} ${end} { ${ports.replaceAll(':', '-')} }`)),
    ...['dport', 'sport'].flatMap((end) => part(`${end}s`, (ports) => `${proto} ${end} { ${descending(ports)} }`)),
    ...part('jump j', (verdict) => verdict),
    ...part('redirect-to to-port to-ports', (port) => `redirect to ${port}`),
    ...['to-source', 'to-destination'].flatMap((key) => part(key, (address) => address)),
    ...part('reject-with', (reply) => `reject with ${reply}`),
  ];
  const isImplied = (key: string): boolean => key === 'proto' && (kwargs.has('icmp-type') || kwargs.has('icmpv6-type'));
  return {
    rule: parts.join(' '),
    unused: args.remainingKeys().filter((key) => !NEEDLESS.includes(key) && !isImplied(key)),
  };
}
