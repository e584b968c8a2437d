// Turns a state's arguments into the text of a rule, in the order that Salt uses.
import { InvocationError } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { RuleArguments } from '../shared.ts';

/** The options of targets, which iptables takes only after `--jump`. */
const TARGET_OPTIONS = `j jump add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set
  ecn-tcp-remove exist expevents gateway hash-init hashmode helper label local-node log-ip-options log-level log-prefix
  log-tcp-options log-tcp-sequence log-uid map-set mask mss new nfmask nflog-group nflog-prefix nflog-range
  nflog-threshold nodst notrack on-ip on-port or-mark or-tos persistent queue-balance queue-bypass queue-num random
  random-fully rateest-ewmalog rateest-interval rateest-name reject-with restore restore-mark sack-perm save-mark selctx
  set-class set-dscp set-dscp-class set-mark set-mss set-tos set-xmark strip-options timeout timestamp to to-destination
  to-ports to-source total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type ulog-cprange ulog-nlgroup ulog-prefix
  ulog-qthreshold wscale xor-mark xor-tos zone zone-orig zone-reply dst-pfx hl-dec hl-inc hl-set hmark-dport-mask
  hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi-mask hmark-sport-mask hmark-src-prefix
  hmark-tuple led-always-blink led-delay led-trigger-id queue-cpu-fanout src-pfx to-port addr and-mask delude honeypot
  or-mask prefix reset reuse set-mac shift static tarpit tname ttl`;

const MATCHES_WITH_NAME = ['pknock', 'quota2', 'recent'];

/** `not` counts before a space or a number, so that a name such as `notes0` is left alone. */
const NEGATION = /(?<=^|,)(?:!|not(?![a-z_-]))\s?/g;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;

function option(flag: string, value: string | undefined): string[] {
  if (value === undefined) return [];
  const plain = value.replace(NEGATION, '');
  return [`${plain === value ? '' : '! '}${flag}${plain && ` ${plain}`}`];
}

/** Adds a match module, unless the rule has it, and one of its options. */
function addMatch(parts: string[], module: string, words: string[]): void {
  if (words.length > 0 && !parts.includes(`-m ${module}`)) parts.push(`-m ${module}`);
  parts.push(...words);
}

function protocolAndMatches(args: RuleArguments): string[] {
  const matches = (args.take('match') ?? '').split(',').filter(Boolean);
  // The policy match has a `--proto` of its own.
  const policyProto = matches.join() === 'policy' ? args.take('proto') : undefined;
  const [proto, protocol] = [args.take('proto'), args.take('protocol')];
  return [
    ...option('-p', proto ?? protocol),
    ...matches.flatMap((match) => [
      `-m ${match}`,
      ...(MATCHES_WITH_NAME.includes(match.trim()) ? option('--name', args.take('name_')) : []),
    ]),
    ...option('--proto', policyProto),
    ...args.takeItems('match-set').map((set) => `-m set ${option('--match-set', set).join()}`),
  ];
}

export class IncompleteRule extends InvocationError {}

export function buildRule(kwargs: Dict): string {
  const args = new RuleArguments(kwargs);
  const parts = [...option('-i', args.take('if')), ...option('-o', args.take('of')), ...protocolAndMatches(args)];
  addMatch(parts, 'state', option('--state', args.take('connstate')));
  parts.push(...option('--dport', args.take('dport')), ...option('--sport', args.take('sport')));
  for (const key of ['dports', 'sports'].filter((candidate) => args.has(candidate))) {
    if (!parts.some((part) => /^(?:! )?-p |^-m multiport$/.test(part)))
      throw new IncompleteRule('Error: protocol must be specified');
    addMatch(parts, 'multiport', option(`--${key}`, args.take(key)));
  }
  addMatch(
    parts,
    'comment',
    args.takeItems('comment').map((text) => `--comment ${quoted(text)}`),
  );
  // Without a value, `set` is the flag of the `recent` match.
  if (kwargs.get('set')) parts.push(...option('--match-set', args.take('set')));
  const target = TARGET_OPTIONS.split(/\s+/).flatMap((key) => {
    const value = args.take(key);
    return value === undefined ? [] : `--${key}${value && ` ${/[\s"'\\]/.test(value) ? quoted(value) : value}`}`;
  });
  const others = args
    .remainingKeys()
    .flatMap((key) => option(key.length === 1 ? `-${key}` : `--${key}`, args.take(key)));
  return [...parts, ...others, ...target].join(' ');
}
