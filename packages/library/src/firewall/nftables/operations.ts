// The steps that the module's functions and the states share. Each reports in the module's words.
import type { Context } from '@brine/plugin';
import { str, textAt } from '@brine/values';
import { identifier } from '../shared.ts';
import { Nft, statement } from './tool.ts';

export type Report = { readonly comment: string; readonly result: boolean };

export const refusal = (comment: string): Report => ({ comment, result: false });

/** A failure is followed by the tool's complaint. */
function verdict(complaint: string, success: string, failure: string): Report {
  return complaint ? refusal(`${failure}\n${complaint}`) : { comment: success, result: true };
}

const presence = (subject: string, result: boolean): Report => ({
  comment: `${subject} ${result ? 'exists' : 'does not exist'}`,
  result,
});

export interface Hook {
  readonly table_type: string | null;
  readonly hook: string | null;
  readonly priority: string | null;
}

export class NftTable {
  readonly nft: Nft;
  private readonly table: string;
  /** As in `table filter in family ipv4`, without its first word. */
  private readonly label: string;

  constructor(context: Context, { table, family }: { table: string; family: string }) {
    this.nft = new Nft(context, family);
    this.table = table;
    this.label = `${table} in family ${family}`;
  }

  check(): Report {
    return this.table
      ? presence(`Table ${this.label}`, this.nft.hasTable(this.table))
      : refusal('Table needs to be specified');
  }

  create(): Report {
    const found = this.check();
    if (found.result || !this.table) return found;
    return verdict(
      this.nft.change('add table', [this.table]),
      `Table ${this.label} created`,
      `Table ${this.label} could not be created`,
    );
  }

  delete(): Report {
    return (
      this.obstacle() ??
      verdict(
        this.nft.change('delete table', [this.table]),
        `Table ${this.label} deleted`,
        `Table ${this.label} could not be deleted`,
      )
    );
  }

  checkChain(chain: string): Report {
    if (!chain) return refusal('Chain needs to be specified');
    return presence(`Chain ${this.place(chain)}`, this.nft.chain(this.table, chain) !== undefined);
  }

  createChain(chain: string, { table_type, hook, priority }: Hook): Report {
    const subject = `Chain ${this.place(chain)}`;
    const obstacle = chain ? this.obstacle() : this.checkChain(chain);
    if (obstacle) return obstacle;
    if (this.checkChain(chain).result) return refusal(`${subject} already exists`);
    const isBase = table_type && hook && priority !== null;
    if (!isBase && (table_type || hook || (priority && priority !== '0')))
      return refusal('Table_type, hook, and priority required.');
    const body = isBase ? `{ ${statement(`type ${table_type} hook ${hook} priority ${priority}`)}; }` : '';
    return verdict(
      this.nft.change('add chain', [this.table, chain], body),
      `${subject} created`,
      `${subject} could not be created`,
    );
  }

  /** The kernel deletes the chain's rules with it. */
  deleteChain(chain: string): Report {
    const subject = `Chain ${this.place(chain)}`;
    return (
      this.obstacle(chain) ??
      verdict(
        this.nft.change('delete chain', [this.table, chain]),
        `${subject} deleted`,
        `${subject} could not be deleted`,
      )
    );
  }

  flush(chain: string): Report {
    const source = `from ${chain ? `chain ${this.place(chain)}` : `table ${this.label}`}.`;
    const run = (): string =>
      chain ? this.nft.change('flush chain', [this.table, chain]) : this.nft.change('flush table', [this.table]);
    return (
      this.obstacle(chain || undefined) ?? verdict(run(), `Flushed rules ${source}`, `Failed to flush rules ${source}`)
    );
  }

  policy(chain: string): string | null {
    const found = this.nft.chain(this.table, chain);
    return (found && textAt(found, 'policy')) ?? null;
  }

  /** Gives the complaint, or ''. */
  setPolicy(chain: string, policy: string): string {
    const found = this.nft.chain(this.table, chain);
    if (!found?.has('hook')) return `There is no base chain ${this.place(chain)}`;
    const [type, hook, priority] = ['type', 'hook', 'prio'].map((key) => str(found.get(key) ?? null));
    return this.nft.change(
      'add chain',
      [this.table, chain],
      `{ type ${type} hook ${hook} priority ${priority}; policy ${identifier(policy)}; }`,
    );
  }

  checkRule(chain: string, rule: string): Report {
    return (
      this.obstacle(chain, rule) ??
      presence(`Rule ${rule} in chain ${this.place(chain)}`, this.handleOf(chain, rule) !== undefined)
    );
  }

  handleOf(chain: string, rule: string): string | undefined {
    return this.nft.findRule(this.table, chain, rule);
  }

  hasHandle(chain: string, handle: number): boolean {
    return this.nft.rules(this.table, chain).some((rule) => rule.handle === String(handle));
  }

  /** A `position` is the handle of the rule to insert before. */
  addRule(verb: 'add' | 'insert', chain: string, rule: string, position: number | null = null): Report {
    const obstacle = this.obstacle(chain, rule);
    if (obstacle) return obstacle;
    if (this.handleOf(chain, rule)) return refusal(`Rule ${rule} chain ${this.place(chain)} already exists`);
    const complaint = this.nft.change(
      `${verb} rule`,
      [this.table, chain],
      `${position ? `position ${position} ` : ''}${statement(rule)}`,
    );
    const subject = `rule "${rule}" chain ${this.place(chain)}.`;
    return verdict(complaint, `Added ${subject}`, `Failed to add ${subject}`);
  }

  /** By handle, or else by text. */
  deleteRule(chain: string, rule: string, position: number | null): Report {
    const obstacle = this.obstacle(chain, position ? undefined : rule);
    if (obstacle) return obstacle;
    const handle = position || this.handleOf(chain, rule);
    if (!handle) return refusal(`Rule ${rule} chain ${this.place(chain)} does not exist`);
    const subject = `rule "${rule || `handle ${handle}`}" in chain ${this.place(chain)}.`;
    return verdict(
      this.nft.change('delete rule', [this.table, chain], `handle ${handle}`),
      `Deleted ${subject}`,
      `Failed to delete ${subject}`,
    );
  }

  /** Why work cannot start: an argument is blank, or the table or the chain is missing. */
  private obstacle(chain?: string, rule?: string): Report | undefined {
    if (chain === '') return this.checkChain(chain);
    if (rule === '') return refusal('Rule needs to be specified');
    const table = this.check();
    const found = table.result && chain !== undefined ? this.checkChain(chain) : table;
    return found.result ? undefined : found;
  }

  private place(chain: string): string {
    return `${chain} in table ${this.label}`;
  }
}
