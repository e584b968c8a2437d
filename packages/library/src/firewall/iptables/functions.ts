import { readFileSync } from 'node:fs';
import { type AnyFunction, type Args, type Context, type Params, param } from '@brine/plugin';
import { type Dict, type Literal, str, truthy } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { defineFileFunction } from '../../file/define.ts';
import { familyParam as family, identifier, tableParam as table } from '../shared.ts';
import { buildRule, IncompleteRule } from './rule.ts';
import { chainIn, parseSaved } from './saved.ts';
import { Iptables, unavailable } from './tool.ts';

type Run<P extends Params> = (tool: Iptables, args: Args<P>, context: Context) => Literal;

/** Salt reports a missing argument in the result, so these all have a default. */
const MISSING = {
  chain: 'Error: Chain needs to be specified',
  position: 'Error: Position needs to be specified or use append (-A)',
  rule: 'Error: Rule needs to be specified',
  policy: 'Error: Policy needs to be specified',
};

function define<P extends Params>(
  name: string,
  doc: string,
  params: P,
  required: (keyof typeof MISSING)[],
  run: Run<P>,
): AnyFunction {
  return defineFileFunction({
    name: `iptables.${name}`,
    doc,
    params,
    unavailable,
    run(context, args) {
      const missing = required.find((key) => !args[key]);
      return missing ? MISSING[missing] : run(new Iptables(context, args as { family: string }), args, context);
    },
  });
}

/** For functions whose result is the tool's complaint. */
function reported(context: Context, complaint: string): string {
  if (complaint) context.job.retcode = 1;
  return complaint;
}

const savedRules = (tool: Iptables, path: string | null): Dict =>
  parseSaved(readFileSync(tool.rulesFile(path), 'utf8'));

const text = param.text('');
const conf_file = param.text(null);
const inChain = { table, chain: text, family };
const ruleParams = { table, chain: text, rule: text, family };

export const iptablesFunctions = [
  define('version', 'Returns the version of iptables.', { family }, [], (tool) => tool.version()),
  define(
    'build_rule',
    'Returns the text of a rule: each keyword becomes the iptables option of that name, and a value that starts with `!` or `not` is negated. With `full`, it returns a whole command.',
    { table, chain: text, command: text, position: text, full: param.flag(null), family, kwargs: param.keywords() },
    [],
    (tool, args) => {
      try {
        const rule = buildRule(args.kwargs);
        if (!args.full) return rule;
        const [missing] =
          Object.entries({ Table: args.table, Chain: args.chain, Command: args.command }).find(([, value]) => !value) ??
          [];
        return missing
          ? `Error: ${missing} needs to be specified`
          : tool.describe(args.command, args.chain, args.position, rule);
      } catch (error) {
        if (error instanceof IncompleteRule) return error.message;
        throw error;
      }
    },
  ),
  define('get_rules', 'Returns the rules in force, by table and chain.', { family }, [], (tool) =>
    parseSaved(tool.dump()),
  ),
  define('get_saved_rules', 'Returns the saved rules, by table and chain.', { conf_file, family }, [], (tool, args) =>
    savedRules(tool, args.conf_file),
  ),
  define('get_policy', "Returns a chain's policy.", inChain, ['chain'], (tool, { chain }) => tool.policy(chain)),
  define(
    'get_saved_policy',
    "Returns a chain's saved policy.",
    { table, chain: text, conf_file, family },
    ['chain'],
    (tool, args) => chainIn(savedRules(tool, args.conf_file), args.table, args.chain)?.get('policy') ?? null,
  ),
  define(
    'set_policy',
    "Sets a chain's policy. It returns the tool's complaint, if any.",
    { table, chain: text, policy: text, family },
    ['chain', 'policy'],
    (tool, { chain, policy }, context) => reported(context, tool.run('-P', chain, identifier(policy))),
  ),
  define(
    'save',
    'Saves the rules in force, without lines that match a pattern in the `iptables.save_filters` option.',
    { filename: param.text(null), family },
    [],
    (tool, { filename }) => tool.save(filename),
  ),
  define('check', 'Tells whether a chain has a rule.', ruleParams, ['chain', 'rule'], (tool, { chain, rule }) =>
    tool.hasRule(chain, rule),
  ),
  define(
    'check_chain',
    'Tells whether a table has a chain.',
    inChain,
    ['chain'],
    (tool, { chain }) => tool.chain(chain) !== undefined,
  ),
  define(
    'new_chain',
    "Creates a chain. It returns True, or the tool's complaint.",
    inChain,
    ['chain'],
    (tool, { chain }, context) => reported(context, tool.run('-N', chain)) || true,
  ),
  define(
    'delete_chain',
    "Deletes an empty chain. It returns True, or the tool's complaint.",
    inChain,
    ['chain'],
    (tool, { chain }, context) => reported(context, tool.run('-X', chain)) || true,
  ),
  define(
    'append',
    'Adds a rule to the end of a chain, and tells whether it did. A rule that is there is not added again.',
    ruleParams,
    ['chain', 'rule'],
    (tool, { chain, rule }, context) =>
      !tool.hasRule(chain, rule) && !reported(context, tool.run('-A', chain, ...splitShellWords(rule))),
  ),
  define(
    'insert',
    "Inserts a rule at a position, counted from the end if negative. It returns False if the rule is there, or else the tool's complaint, if any.",
    { table, chain: text, position: param.integer(0), rule: text, family },
    ['chain', 'position', 'rule'],
    (tool, { chain, position, rule }, context) =>
      !tool.hasRule(chain, rule) && reported(context, tool.insert(chain, position, rule)),
  ),
  define(
    'delete',
    "Deletes a rule, given by position or in full. It returns the tool's complaint, if any.",
    { table: param.text(), chain: text, position: param.value(null), rule: text, family },
    ['chain'],
    (tool, { chain, position, rule }, context) => {
      if (truthy(position) && rule) return 'Error: Only specify a position or a rule, not both';
      // An empty rule would match one that has no conditions.
      if (!truthy(position) && !rule) return MISSING.rule;
      return reported(context, tool.run('-D', chain, ...splitShellWords(rule || str(position))));
    },
  ),
  define(
    'flush',
    "Deletes the rules of a chain, or of a whole table. It returns the tool's complaint, if any.",
    inChain,
    [],
    (tool, { chain }, context) => reported(context, tool.run('-F', chain)),
  ),
];
