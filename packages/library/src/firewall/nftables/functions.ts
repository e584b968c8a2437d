import { readFileSync } from 'node:fs';
import { type AnyFunction, type Args, type Context, type Params, param } from '@brine/plugin';
import type { Fields, Literal } from '@brine/values';
import { linesOf } from '../../file/content.ts';
import { defineFileFunction } from '../../file/define.ts';
import { toolOutput } from '../../service/tools.ts';
import { familyParam as family, tableParam as table } from '../shared.ts';
import { NftTable, refusal } from './operations.ts';
import { buildRule } from './rule.ts';
import { Nft, rulesFile, saveRules, unavailable } from './tool.ts';

function define<P extends Params>(
  name: string,
  doc: string,
  params: P,
  run: (context: Context, args: Args<P>) => Literal,
): AnyFunction {
  return defineFileFunction({ name: `nftables.${name}`, doc, params, unavailable, run });
}

function onTable<P extends Params>(
  name: string,
  doc: string,
  params: P,
  run: (table: NftTable, args: Args<P>) => Literal,
): AnyFunction {
  return define(name, doc, params, (context, args) =>
    run(new NftTable(context, args as { table: string; family: string }), args),
  );
}

const text = param.text('');
const position = param.integer(null);
const inChain = { table, chain: text, family };
const withRule = { table, chain: text, rule: text, family };
const builderParams = {
  table: text,
  chain: text,
  command: text,
  position: text,
  full: param.value(null),
  family,
  kwargs: param.keywords(),
};

export const hookParams = { table_type: param.text(null), hook: param.text(null), priority: param.text(null) };

export function warnOfUnused(context: Context, keys: readonly string[]): void {
  for (const key of keys) context.warn(`'${key}' plays no part in this nftables rule, and is ignored.`);
}

function describeRule(context: Context, args: Args<typeof builderParams>): Fields {
  const nft = new Nft(context, args.family);
  const { rule, unused } = buildRule(args.kwargs, nft.family);
  warnOfUnused(context, unused);
  const built = (whole: string): Fields => ({ comment: whole && 'Successfully built rule', rule: whole, result: true });
  // As in Salt, only the text counts, and the boolean does not.
  if (args.full !== 'True' && args.full !== 'true') return built(rule);
  const [missing] =
    Object.entries({ Table: args.table, Chain: args.chain, Command: args.command }).find(([, value]) => !value) ?? [];
  if (missing) return { comment: `${missing} needs to be specified`, rule, result: false };
  const isInsert = args.command.toLowerCase() === 'insert';
  const place = `${nft.family} ${args.table} ${args.chain}${isInsert && args.position ? ` position ${args.position}` : ''}`;
  return built(`nft ${isInsert ? 'insert' : args.command} rule ${place} ${rule}`);
}

export const nftablesFunctions = [
  define(
    'version',
    'Returns the version of nft.',
    {},
    (context) => toolOutput(context, ['nft', '--version']).split(' ')[1] ?? '',
  ),
  define(
    'build_rule',
    'Builds a rule from keywords such as `if`, `saddr`, `proto`, `dport`, `connstate` and `jump`.',
    builderParams,
    describeRule,
  ),
  define('list_tables', 'Lists the tables of a family.', { family }, (context, args) =>
    new Nft(context, args.family).tables(),
  ),
  define('get_rules', 'Lists the text of each table of a family.', { family }, (context, args) =>
    new Nft(context, args.family).tableTexts(),
  ),
  define('get_rules_json', "Returns a family's whole rule set as nft's JSON has it.", { family }, (context, args) =>
    new Nft(context, args.family).listing('ruleset'),
  ),
  define(
    'get_saved_rules',
    'Lists the lines of the saved rules, without comments.',
    { conf_file: param.text(null) },
    (_, { conf_file }) => linesOf(readFileSync(rulesFile(conf_file), 'utf8')).filter((line) => /^\s*[^#\s]/.test(line)),
  ),
  define(
    'save',
    'Saves the tables of every family, and returns the text.',
    { filename: param.text(null), family },
    (context, { filename }) => saveRules(context, filename),
  ),
  onTable('check_table', 'Reports whether a table exists.', { table: text, family }, (target) => target.check()),
  onTable('new_table', 'Creates a table.', { table: param.text(), family }, (target) => target.create()),
  onTable('delete_table', 'Deletes a table with all that it holds.', { table: param.text(), family }, (target) =>
    target.delete(),
  ),
  onTable('check_chain', 'Reports whether a chain exists.', inChain, (target, { chain }) => target.checkChain(chain)),
  onTable(
    'new_chain',
    'Creates a chain. A base chain needs `table_type`, `hook` and `priority`.',
    { table, chain: text, ...hookParams, family },
    (target, args) => target.createChain(args.chain, args),
  ),
  onTable('delete_chain', 'Deletes a chain.', inChain, (target, { chain }) => target.deleteChain(chain)),
  onTable('flush', 'Deletes the rules of a chain, or of a whole table.', inChain, (target, { chain }) =>
    target.flush(chain),
  ),
  onTable('check', 'Reports whether a chain has a rule.', withRule, (target, { chain, rule }) =>
    target.checkRule(chain, rule),
  ),
  onTable('get_rule_handle', 'Returns the handle of a rule.', withRule, (target, { chain, rule }) => {
    const found = target.checkRule(chain, rule);
    return found.result ? { result: true, handle: target.handleOf(chain, rule) } : found;
  }),
  onTable('append', 'Adds a rule to the end of a chain.', withRule, (target, { chain, rule }) =>
    target.addRule('add', chain, rule),
  ),
  onTable(
    'insert',
    'Adds a rule at the start of a chain, or before the rule whose handle is `position`.',
    { table, chain: text, position, rule: text, family },
    (target, args) => target.addRule('insert', args.chain, args.rule, args.position),
  ),
  onTable(
    'delete',
    'Deletes a rule, given in full or by its handle as `position`.',
    { table: param.text(), chain: text, position, rule: text, family },
    (target, args) =>
      args.position && args.rule
        ? refusal('Only specify a position or a rule, not both')
        : target.deleteRule(args.chain, args.rule, args.position),
  ),
  onTable('get_policy', "Returns a base chain's policy.", inChain, (target, { chain }) =>
    chain ? target.policy(chain) : 'Error: Chain needs to be specified',
  ),
  onTable(
    'set_policy',
    "Sets a base chain's policy, and tells whether that worked.",
    { table, chain: text, policy: text, family },
    (target, { chain, policy }) =>
      chain && policy
        ? target.setPolicy(chain, policy) === ''
        : `Error: ${chain ? 'Policy' : 'Chain'} needs to be specified`,
  ),
];
