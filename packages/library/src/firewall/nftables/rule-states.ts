import {
  type AnyState,
  type Args,
  type Context,
  defineState,
  failed,
  param,
  reporting,
  succeeded,
} from '@brine/plugin';
import { guarded, type Step } from '../../file/define.ts';
import { changed, familyParam, saveTarget } from '../shared.ts';
import { warnOfUnused } from './functions.ts';
import { NftTable } from './operations.ts';
import { buildRule } from './rule.ts';
import { saveRules, unavailable } from './tool.ts';

const params = {
  name: param.text(),
  family: familyParam,
  kwargs: param.keywords(),
  table: param.text(),
  chain: param.text(),
  position: param.integer(null),
  save: param.value(false),
};

type Verb = 'append' | 'insert' | 'delete';

function planRule(context: Context, verb: Verb, args: Args<typeof params>): Step {
  const { name, family, chain, position } = args;
  const table = new NftTable(context, args);
  const { rule, unused } = buildRule(args.kwargs, table.nft.family);
  warnOfUnused(context, unused);
  const isDeletion = verb === 'delete';
  const handle = isDeletion && !rule ? position : null;
  if (!rule && !handle) return failed('Rule needs to be specified');
  const subject = `nftables rule for ${name}`;
  const detail = verb === 'append' ? `(${rule.trim()}) for ${family}` : `for ${family} (${rule.trim()})`;
  const exists = handle ? table.hasHandle(chain, handle) : table.handleOf(chain, rule) !== undefined;
  if (exists !== isDeletion) return succeeded(`${subject} already ${isDeletion ? 'absent' : 'set'} ${detail}`);
  return {
    comment: `${subject} needs to be ${isDeletion ? 'deleted' : 'set'} ${detail}`,
    foresee: reporting(changed(name)),
    apply() {
      const shown = rule.trim();
      const report = isDeletion
        ? table.deleteRule(chain, rule, handle)
        : table.addRule(verb === 'append' ? 'add' : 'insert', chain, rule, verb === 'insert' ? position : null);
      if (!report.result) {
        const attempt = `Attempted rule was ${shown}${verb === 'append' ? ` for ${family}.` : ''}`;
        return failed(`Failed to ${isDeletion ? 'delete' : 'set'} ${subject}.\n${attempt}\n${report.comment}`);
      }
      const file = saveTarget(args.save);
      if (file !== undefined) saveRules(context, file);
      const andSaved = file === undefined ? '' : 'and Saved ';
      const deleted = andSaved ? `Deleted ${andSaved}${subject} for ${shown}${family}` : `Delete ${subject} ${shown}`;
      return succeeded(isDeletion ? deleted : `Set ${andSaved}${subject} to: ${shown} for ${family}`, changed(name));
    },
  };
}

const DOCS: Readonly<Record<Verb, string>> = {
  append: 'Adds a rule to the end of a chain unless the chain has it.',
  insert: 'Adds a rule at the start of a chain, or before the handle `position`, unless the chain has it.',
  delete: 'Deletes a rule from a chain: the one described, or else the one whose handle is `position`.',
};

export const nftablesRuleStates: AnyState[] = (['append', 'insert', 'delete'] as const).map((verb) =>
  defineState({
    name: `nftables.${verb}`,
    doc: `${DOCS[verb]} Other arguments describe the rule, as for \`nftables.build_rule\`.`,
    params,
    unavailable,
    plan: (context, args) => guarded(() => planRule(context, verb, args)),
  }),
);
