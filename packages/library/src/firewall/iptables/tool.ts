import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type RunResult, which } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { compileRegex, type Dict, listAt, sequenceItems, str, textAt } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { readLines, writeLines } from '../../machine/config-files.ts';
import { complaintOf, runTool, toolOutput } from '../../service/tools.ts';
import { identifier } from '../shared.ts';
import { chainIn, essenceOf, parseSaved } from './saved.ts';

/** Where each family of systems keeps its IPv4 and its IPv6 rules. */
const RULE_FILES = new Map([
  ['RedHat', ['/etc/sysconfig/iptables', '/etc/sysconfig/ip6tables']],
  ['Debian', ['/etc/iptables/rules.v4', '/etc/iptables/rules.v6']],
  ['Arch', ['/etc/iptables/iptables.rules', '/etc/iptables/ip6tables.rules']],
  ['Void', ['/etc/iptables/iptables.rules', '/etc/iptables/ip6tables.rules']],
  ['Gentoo', ['/var/lib/iptables/rules-save', '/var/lib/ip6tables/rules-save']],
  ['Alpine', ['/etc/iptables/rules-save', '/etc/iptables/rules6-save']],
  ['Suse', ['/etc/sysconfig/scripts/SuSEfirewall2-custom', '/etc/sysconfig/scripts/SuSEfirewall2-custom']],
]);

export function unavailable(): string | undefined {
  return which('iptables') ? undefined : 'The iptables execution module cannot be loaded: iptables not installed.';
}

/** iptables or ip6tables, working on one table. Methods that change something give the tool's complaint, or ''. */
export class Iptables {
  private readonly context: Context;
  private readonly isV6: boolean;
  private readonly program: string;
  private readonly table: string;

  constructor(context: Context, { family, table = 'filter' }: { family: string; table?: string }) {
    if (family !== 'ipv4' && family !== 'ipv6')
      throw new InvocationError(`The family must be ipv4 or ipv6, not '${family}'`);
    this.context = context;
    this.isV6 = family === 'ipv6';
    this.program = this.isV6 ? 'ip6tables' : 'iptables';
    this.table = table;
  }

  version(): string {
    return toolOutput(this.context, [this.program, '--version']).split(' ')[1] ?? '';
  }

  /** A whole command line, for people to read. */
  describe(command: string, chain: string, position: string, rule: string): string {
    const flag = command.length === 1 ? `-${command}` : `--${command}`;
    return `${which(this.program) ?? this.program} --wait -t ${this.table} ${flag} ${chain} ${position} ${rule}`;
  }

  run(command: string, chain: string, ...words: string[]): string {
    const result = this.invoke(command, chain, words);
    return result.status === 0 ? '' : complaintOf(result);
  }

  hasRule(chain: string, rule: string): boolean {
    const result = this.invoke('-C', chain, splitShellWords(rule));
    // 1 and 2 mean that the rule, or something that it names, is not there. Anything else is no answer.
    if (![0, 1, 2].includes(result.status)) throw new CommandError(complaintOf(result));
    return result.status === 0;
  }

  /** A negative position counts from the end, and -1 is just before the last rule. */
  insert(chain: string, position: number, rule: string): string {
    const number = position > 0 ? position : Math.max(1, this.ruleCount(chain) + position + 1);
    return this.run('-I', chain, String(number), ...splitShellWords(rule));
  }

  /** Empties and deletes a chain in one transaction, so that one which is in use keeps its rules. */
  removeChain(chain: string): string {
    const input = `*${identifier(this.table)}\n-F ${identifier(chain)}\n-X ${chain}\nCOMMIT\n`;
    const result = runTool(this.context, [`${this.program}-restore`, '--noflush'], { input });
    return result.status === 0 ? '' : complaintOf(result);
  }

  ruleCount(chain: string): number {
    const found = this.chain(chain);
    return (found && listAt(found, 'rules')?.length) ?? 0;
  }

  chain(name: string): Dict | undefined {
    const dump = toolOutput(this.context, [`${this.program}-save`, '-t', this.table]);
    return chainIn(parseSaved(dump), this.table, name);
  }

  policy(chain: string): string | null {
    const found = this.chain(chain);
    return (found && textAt(found, 'policy')) ?? null;
  }

  dump(): string {
    return toolOutput(this.context, [`${this.program}-save`]);
  }

  rulesFile(given: string | null): string {
    const { grains } = this.context;
    const path = given || RULE_FILES.get(textAt(grains, 'os_family') ?? '')?.[this.isV6 ? 1 : 0];
    if (!path) throw new CommandError(`There is no usual file for iptables rules on ${textAt(grains, 'os')}: name one`);
    return path;
  }

  save(given: string | null): string {
    const path = this.rulesFile(given);
    const text = this.rulesToSave();
    mkdirSync(dirname(path), { recursive: true });
    writeLines(path, [`${text}\n`]);
    return `Wrote 1 lines to "${path}"`;
  }

  isSaved(given: string | null): boolean {
    return essenceOf(readLines(this.rulesFile(given)).join('')) === essenceOf(this.rulesToSave());
  }

  private invoke(command: string, chain: string, words: readonly string[]): RunResult {
    const subject = chain === '' ? [] : [identifier(chain)];
    return runTool(this.context, [this.program, '--wait', '-t', this.table, command, ...subject, ...words]);
  }

  /** Without the lines that the `iptables.save_filters` option matches. */
  private rulesToSave(): string {
    const patterns = sequenceItems(this.context.call('config.option', ['iptables.save_filters', []])) ?? [];
    const filters = patterns.map((pattern) => compileRegex(str(pattern)));
    return this.dump()
      .split('\n')
      .filter((line) => !filters.some((filter) => filter.search(line)))
      .join('\n');
  }
}
