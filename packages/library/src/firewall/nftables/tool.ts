import { type RunResult, which } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { Dict, dictAt, listAt, parseJson, type Value } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { isDirectory } from '../../file/paths.ts';
import { writeLines } from '../../machine/config-files.ts';
import { complaintOf, runTool, toolOutput } from '../../service/tools.ts';
import { identifier } from '../shared.ts';

const FAMILIES = ['ip', 'ip6', 'inet', 'arp', 'bridge', 'netdev'];
const SPELLINGS = new Map(Object.entries({ ipv4: 'ip', ip4: 'ip', ipv6: 'ip6' }));

export function unavailable(): string | undefined {
  return which('nft') ? undefined : 'The nftables execution module failed to load: nftables is not installed.';
}

/** The rules in a listing that shows handles. */
function rulesIn(listing: string): { text: string; handle: string }[] {
  return [...listing.matchAll(/^\t\t(.*) # handle (\d+)$/gm)].map(([, text = '', handle = '']) => ({ text, handle }));
}

/** Leaves out what nft may respell without help from the kernel: spacing, quotes, braces and the order within them. */
function looseForm(rule: string): string {
  const sorted = (_: string, members: string): string =>
    members
      .split(',')
      .map((member) => member.trim())
      .sort()
      .join();
  return rule
    .replace(/\bcounter packets \d+ bytes \d+/g, 'counter')
    .replace(/\{([^{}]*)\}/g, sorted)
    .replace(/\bmeta (?=[io]ifname)|"/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** nft, working on one family. Methods that change something give the tool's complaint, or ''. */
export class Nft {
  readonly family: string;
  private readonly context: Context;

  constructor(context: Context, family: string) {
    this.context = context;
    this.family = SPELLINGS.get(family) ?? family;
    if (!FAMILIES.includes(this.family)) throw new InvocationError(`'${family}' is not a family of nftables`);
  }

  /** `action` is such as `add rule`; `names` are the table and perhaps the chain; `rest` is in nft's own language. */
  change(action: string, names: readonly string[], rest = ''): string {
    const result = runTool(this.context, ['nft', '--', `${action} ${this.address(names)} ${rest}`]);
    return result.status === 0 ? '' : complaintOf(result);
  }

  /** Everything that a listing holds, each item under the key for its kind. */
  listing(what: 'tables' | 'chains' | 'ruleset'): readonly Value[] {
    const data = parseJson(toolOutput(this.context, ['nft', '--json', '--numeric', 'list', what, this.family]) || '{}');
    return (data instanceof Dict && listAt(data, 'nftables')) || [];
  }

  tables(): Dict[] {
    return this.itemsOf('table');
  }

  hasTable(table: string): boolean {
    return this.tables().some((found) => found.get('name') === table);
  }

  chain(table: string, chain: string): Dict | undefined {
    return this.itemsOf('chain').find((found) => found.get('table') === table && found.get('name') === chain);
  }

  /** The handle of a rule, if the chain has it. */
  findRule(table: string, chain: string, rule: string): string | undefined {
    const rules = this.rules(table, chain);
    const find = (wanted: string): string | undefined =>
      rules.find(({ text }) => looseForm(text) === looseForm(wanted))?.handle;
    return rules.length === 0 ? undefined : (find(statement(rule)) ?? find(this.asListed(table, chain, rule) ?? ''));
  }

  rules(table: string, chain: string): { text: string; handle: string }[] {
    const result = this.run('--handle', '--', `list chain ${this.address([table, chain])}`);
    if (result.status !== 0 && !result.stderr.includes('No such file')) throw new CommandError(complaintOf(result));
    return rulesIn(result.stdout);
  }

  /** Each table of the family, as nft prints it. */
  tableTexts(): string[] {
    return this.tables().map((table) =>
      toolOutput(this.context, ['nft', '--numeric', 'list', 'table', this.family, String(table.get('name'))]),
    );
  }

  /**
   * How nft would list a rule, which may be far from how it was written. Only adding the rule shows that, so it is
   * added in a network namespace that lasts for one command. Undefined where that cannot be done.
   */
  private asListed(table: string, chain: string, rule: string): string | undefined {
    if (!which('unshare')) return undefined;
    const address = this.address([table, chain]);
    const jumps = [...rule.matchAll(/\b(?:jump|goto) ([\w.-]+)/g)].map(([, target = '']) =>
      this.address([table, target]),
    );
    const sets = rule.includes('@')
      ? this.run('--terse', '--', `list table ${this.address([table])}`).stdout.match(/^\t(?:set|map) [\s\S]*?^\t\}/gm)
      : null;
    const script = [
      `table ${this.address([table])} {\n${sets?.join('\n') ?? ''}\n}`,
      ...[address, ...jumps].map((name) => `add chain ${name}`),
      `add rule ${address} ${statement(rule)}`,
    ];
    const shell = ['sh', '-c', '"$0" -- "$1" && "$0" --handle list ruleset', which('nft') ?? 'nft', script.join('\n')];
    return rulesIn(runTool(this.context, ['unshare', '--net', ...shell]).stdout)[0]?.text;
  }

  private itemsOf(kind: 'table' | 'chain'): Dict[] {
    return this.listing(`${kind}s`).flatMap((item) => (item instanceof Dict && dictAt(item, kind)) || []);
  }

  private address(names: readonly string[]): string {
    return [this.family, ...names.map(identifier)].join(' ');
  }

  private run(...args: string[]): RunResult {
    return runTool(this.context, ['nft', ...args]);
  }
}

/** A rule as nft is to read it. Salt strips one level of quoting; one rule cannot hold a second command. */
export function statement(rule: string): string {
  const text = splitShellWords(rule)
    .map((word) => (/\s/.test(word) && !/["{]/.test(word) ? `"${word}"` : word))
    .join(' ');
  if (/[;\n]/.test(text.replace(/"[^"]*"/g, '')))
    throw new InvocationError(`A rule cannot hold a semicolon or a line break: ${rule}`);
  return text;
}

const RULES_FILE = '/etc/nftables';

/** Writes the tables of every family to one file, and gives its text. */
export function saveRules(context: Context, given: string | null): string {
  const families = FAMILIES.map((family) => new Nft(context, family).tableTexts());
  const text = `#! nft -f\n${families.flatMap((tables) => tables.map((table) => `\n${table}`)).join('')}\n`;
  writeLines(rulesFile(given), [text]);
  return text;
}

export function rulesFile(given: string | null): string {
  const path = given || RULES_FILE;
  return isDirectory(path) ? `${path}/salt-all-in-one.nft` : path;
}
