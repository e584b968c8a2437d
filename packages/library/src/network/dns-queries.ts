// The `dig` module, and the `dnsutil` functions that answer through it.
import { which } from '@brine/host';
import { parseIp } from '@brine/match';
import { type AnyFunction, type Args, type Context, defineFunction, type Params, param } from '@brine/plugin';
import type { Literal } from '@brine/values';
import { needs } from '../machine/tools.ts';
import { runTool } from '../service/tools.ts';
import { hostWord } from './reach.ts';
import { resolveName } from './sockets.ts';

type Server = string | null;

/** The answer's lines. As in Salt, a server that cannot be reached gives none. */
function query(context: Context, name: string, type: string, server: Server): string[] {
  const subject = type === 'PTR' ? ['-x', name] : ['-q', name, '-t', type];
  const { status, stdout } = runTool(context, [
    'dig',
    '+short',
    ...subject,
    ...(server ? [`@${hostWord(server)}`] : []),
  ]);
  if (status !== 0) context.log.warning(`dig ended with status ${status} for the ${type} records of ${name}`);
  return status === 0 ? stdout.split('\n').filter(Boolean) : [];
}

function isAddressOrNetwork(text: string): boolean {
  const [, address = '', length] = /^([^/]*)(?:\/(\d+))?$/.exec(text) ?? [];
  const version = parseIp(address)?.version;
  const [least, most] = version === 4 ? [1, 32] : [8, 128];
  return version !== undefined && (length === undefined || (Number(length) >= least && Number(length) <= most));
}

function addresses(context: Context, name: string, type: string, server: Server): string[] {
  return query(context, name, type, server).filter(isAddressOrNetwork);
}

/** `seen` ends the search where policies include one another. */
function senders(context: Context, domain: string, type: string, server: Server, seen: Set<string>): string[] {
  if (seen.has(domain)) return [];
  seen.add(domain);
  const own = query(context, domain, type, server);
  const records = own.length === 0 && type === 'SPF' ? query(context, domain, 'TXT', server) : own;
  // A long record arrives as several quoted strings, which join without a gap.
  const policy = records.map((record) => record.replace(/" "|"/g, '')).find((record) => record.startsWith('v=spf1 '));
  return (policy ?? '').split(' ').flatMap((term) => {
    const [, mechanism = '', value = ''] = /^[+~]?(ip[46]|include|redirect)[:=](.+)/.exec(term) ?? [];
    if (mechanism === 'include' || mechanism === 'redirect') return senders(context, value, 'SPF', server, seen);
    return isAddressOrNetwork(value) ? value : [];
  });
}

const NEEDS_DIG = 'This function requires dig, which is not currently available';

interface Lookup<P extends Params> {
  readonly doc: string;
  readonly params: P;
  run(context: Context, args: Args<P>): Literal;
  withoutDig?(args: Args<P>): Literal;
}

function digFunction<P extends Params>(type: string, { doc, params, run }: Lookup<P>): AnyFunction {
  const aliases = type === 'TXT' ? [] : [`dig.${type.toLowerCase()}`];
  return defineFunction({ name: `dig.${type}`, aliases, doc, params, run, unavailable: needs('dig') });
}

function inBothModules<P extends Params>(type: string, lookup: Lookup<P>): AnyFunction[] {
  const { doc, params } = lookup;
  const run = (context: Context, args: Args<P>): Literal =>
    which('dig') ? lookup.run(context, args) : (lookup.withoutDig?.(args) ?? NEEDS_DIG);
  return [digFunction(type, lookup), defineFunction({ name: `dnsutil.${type}`, doc, params, run })];
}

const nameserver = param.text(null);
const hostParams = { host: param.text(), nameserver };

export const dnsQueryFunctions = [
  ...(['A', 'AAAA'] as const).flatMap((type) =>
    inBothModules(type, {
      doc: `Lists the addresses in a name's ${type} records.`,
      params: hostParams,
      run: (context, args) => addresses(context, args.host, type, args.nameserver),
      withoutDig(args) {
        if (args.nameserver !== null) return NEEDS_DIG;
        const found = resolveName(args.host, type === 'A' ? 4 : 6);
        return found.length > 0 ? found : `Unable to resolve ${args.host}`;
      },
    }),
  ),
  ...inBothModules('NS', {
    doc: "Lists the addresses of a domain's name servers or, with `resolve=False`, their names.",
    params: { domain: param.text(), resolve: param.flag(true), nameserver },
    run: (context, args) =>
      query(context, args.domain, 'NS', args.nameserver).flatMap((name) =>
        args.resolve ? addresses(context, name, 'A', args.nameserver) : name,
      ),
  }),
  ...inBothModules('MX', {
    doc: "Lists a domain's mail servers as pairs of priority and name or, with `resolve`, priority and address.",
    params: { domain: param.text(), resolve: param.flag(false), nameserver },
    run: (context, args) =>
      query(context, args.domain, 'MX', args.nameserver).map((line) => {
        const [priority = '', name = ''] = line.split(' ');
        return [priority, args.resolve ? (addresses(context, name, 'A', args.nameserver)[0] ?? null) : name];
      }),
  }),
  ...inBothModules('SPF', {
    doc: "Lists the addresses and networks that a domain's SPF policy names, following `include` and `redirect`.",
    params: { domain: param.text(), record: param.text('SPF'), nameserver },
    run: (context, args) => senders(context, args.domain, args.record, args.nameserver, new Set()),
  }),
  ...['TXT', 'PTR', 'CNAME'].map((type) =>
    digFunction(type, {
      doc: `Returns what the ${type} records of a host hold.`,
      params: hostParams,
      run(context, args) {
        const lines = query(context, args.host, type, args.nameserver);
        return type === 'CNAME' ? lines.join('\n') : lines;
      },
    }),
  ),
  ...Object.entries({ dig: 'addr', dnsutil: 'ip_addr' }).map(([module, key]) =>
    defineFunction({
      name: `${module}.check_ip`,
      doc: 'Tells whether text is an IP address, with or without a prefix length.',
      params: { [key]: param.value() },
      run: (_, { [key]: text }) => typeof text === 'string' && isAddressOrNetwork(text),
    }),
  ),
];
