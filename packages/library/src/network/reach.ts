// Functions that send something to another host.
import { macToBytes, parseIp } from '@brine/match';
import { defineFunction, InvocationError, param } from '@brine/plugin';
import { type Fields, Float, repr } from '@brine/values';
import { needs, printedBy } from '../machine/tools.ts';
import { runTool } from '../service/tools.ts';
import { broadcast, isAnswering, resolveName } from './sockets.ts';

/** A name or address that no tool can take for an option, and no file for two words. */
export function hostWord(host: string): string {
  if (parseIp(host) || /^[\w.][\w.-]{0,254}$/.test(host)) return host;
  throw new InvocationError(`${repr(host)} is not a host name or an address`);
}

const TRACEROUTE_SECONDS = 120;

function describeHop(line: string): Fields {
  const count = Number.parseInt(line, 10);
  const [, hostname, ip] = /(\S+) \((\S+)\)/.exec(line) ?? [];
  if (hostname === undefined) return { count, hostname: '*' };
  const times = [...line.matchAll(/([\d.]+) ms/g)].map(([, time], index) => [
    `ms${index + 1}`,
    new Float(Number(time)),
  ]);
  return { count, hostname, ip, ...Object.fromEntries(times) };
}

export const reachFunctions = [
  defineFunction({
    name: 'network.connect',
    doc: 'Tests whether a TCP port accepts a connection or, with `proto=udp`, whether a port answers. `family` may be `ipv4` or `ipv6`.',
    params: {
      host: param.value(),
      port: param.integer(null),
      kwargs: param.ignoredKeywords(),
      proto: param.text('tcp'),
      timeout: param.number(5),
      family: param.text(null),
    },
    run(_, args) {
      const { port, family } = args;
      if (!args.host) return { result: false, comment: 'Required argument, host, is missing.' };
      if (!port) return { result: false, comment: 'Required argument, port, is missing.' };
      const host = param.text().convert(args.host);
      const proto = args.proto === 'udp' ? 'udp' : 'tcp';
      const where = `on ${proto} port ${port}`;
      const [address] = parseIp(host) ? [host] : resolveName(host, family === 'ipv4' ? 4 : family === 'ipv6' ? 6 : 0);
      if (!address) return { result: false, comment: `Unable to resolve host ${host} ${where}` };
      const result = isAnswering({ address, port, proto, timeoutSeconds: args.timeout });
      return {
        result,
        comment: `${result ? 'Successfully connected' : 'Unable to connect'} to ${host} (${address}) ${where}`,
      };
    },
  }),
  defineFunction({
    name: 'network.ping',
    doc: "Sends four pings, and returns ping's report or, with `return_boolean`, whether any was answered.",
    params: { host: param.text(), timeout: param.number(0), return_boolean: param.flag(false) },
    run(context, { host, timeout, return_boolean }) {
      const words = ['ping', ...(timeout ? ['-W', String(timeout)] : []), '-c', '4', hostWord(host)];
      return return_boolean ? runTool(context, words).status === 0 : printedBy(context, words);
    },
  }),
  defineFunction({
    name: 'network.traceroute',
    doc: 'Lists the hops on the way to a host, with their round-trip times.',
    params: { host: param.text() },
    unavailable: needs('traceroute'),
    run: (context, { host }) =>
      runTool(context, ['traceroute', hostWord(host)], { timeoutSeconds: TRACEROUTE_SECONDS })
        .stdout.split('\n')
        .filter((line) => /^\s*\d+ /.test(line))
        .map(describeHop),
  }),
  defineFunction({
    name: 'network.dig',
    doc: "Returns dig's full report on a name.",
    params: { host: param.text() },
    unavailable: needs('dig'),
    run: (context, { host }) => printedBy(context, ['dig', hostWord(host)]),
  }),
  defineFunction({
    name: 'network.wol',
    doc: 'Sends a Wake-on-LAN packet to a hardware address.',
    params: { mac: param.text(), bcast: param.text('255.255.255.255'), destport: param.integer(9) },
    run(_, { mac, bcast, destport }) {
      broadcast(bcast, destport, Buffer.concat([Buffer.alloc(6, 0xff), ...Array(16).fill(macToBytes(mac))]));
      return true;
    },
  }),
];
