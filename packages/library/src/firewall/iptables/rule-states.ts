import {
  type AnyState,
  type Args,
  bindArguments,
  defineState,
  failed,
  isPlan,
  type Outcome,
  param,
  reporting,
  type StateContext,
  succeeded,
} from '@brine/plugin';
import { Dict, type Value } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';
import { guarded, outcomeOf, type Step } from '../../file/define.ts';
import { foresightOf } from '../../file/foresight.ts';
import { changed, familyParam, saveTarget, tableParam } from '../shared.ts';
import { buildRule } from './rule.ts';
import { Iptables, unavailable } from './tool.ts';

const params = {
  name: param.text(),
  table: tableParam,
  family: familyParam,
  kwargs: param.keywords(),
  chain: param.text(null),
  position: param.text(null),
  save: param.value(false),
  rules: param.list(null),
};

type Verb = 'append' | 'insert' | 'delete';
type RuleArgs = Args<typeof params>;

interface Wording {
  readonly settled: string;
  readonly pending: string;
  readonly done: string;
  readonly failure: string;
}

function wordingFor(verb: Verb, { name, family }: RuleArgs, command: string): Wording {
  const subject = `iptables rule for ${name}`;
  const detail = verb === 'append' ? `(${command}) for ${family}` : `for ${family} (${command})`;
  const isDeletion = verb === 'delete';
  return {
    settled: `${subject} already ${isDeletion ? 'absent' : 'set'} ${detail}`,
    pending: `${subject} needs to be ${isDeletion ? 'deleted' : 'set'} ${detail}`,
    done: isDeletion ? `Delete ${subject} ${command}` : `Set ${subject} to: ${command} for ${family}`,
    failure: `Failed to ${isDeletion ? 'delete' : 'set'} ${subject}.\nAttempted rule was ${command}${verb === 'append' ? ` for ${family}` : ''}`,
  };
}

function change(tool: Iptables, verb: Verb, chain: string, position: number | null, rule: string): string {
  if (verb === 'insert') return tool.insert(chain, position ?? 1, rule);
  if (verb === 'append') return tool.run('-A', chain, ...splitShellWords(rule));
  return tool.run('-D', chain, ...(rule ? splitShellWords(rule) : [String(position)]));
}

function planRule(context: StateContext, verb: Verb, args: RuleArgs): Step {
  const { name, family, chain } = args;
  // Appending has no use for a position, and formulas give it ones such as `last`.
  const position = verb === 'append' || args.position === null ? null : Number(args.position);
  if (!Number.isInteger(position ?? 1)) return failed(`Error: Position ${args.position} is not a whole number`);
  if (!chain) return failed('Error: Chain needs to be specified');
  if (position === 0) return failed('Error: Positions start at 1');
  const tool = new Iptables(context, args);
  const rule = buildRule(args.kwargs);
  const isByPosition = verb === 'delete' && !rule && position !== null;
  if (!rule && !isByPosition) return failed('Error: Rule needs to be specified');
  const command = tool.describe(verb.charAt(0).toUpperCase(), chain, args.position ?? '', rule).trim();
  const wording = wordingFor(verb, args, command);
  const file = saveTarget(args.save);
  const saved = (): string => `iptables rule ${name} for ${family}\n${command}\n${tool.save(file ?? null)}`;
  const exists = isByPosition ? tool.ruleCount(chain) >= position : tool.hasRule(chain, rule);
  if (exists !== (verb === 'delete')) {
    if (file === undefined || verb === 'delete' || tool.isSaved(file)) return succeeded(wording.settled);
    return {
      comment: `${wording.settled}\nThe rules need to be saved`,
      apply: () => succeeded(`${wording.settled}\nSaved ${saved()}`),
    };
  }
  return {
    comment: wording.pending,
    foresee: reporting(changed(name)),
    apply() {
      const complaint = change(tool, verb, chain, position, rule);
      if (complaint) return failed(`${wording.failure}\n${complaint}`);
      return succeeded(
        file === undefined ? wording.done : `${verb === 'delete' ? 'Deleted' : 'Set'} and saved ${saved()}`,
        changed(name),
      );
    },
  };
}

/** `rules` lists the arguments of several rules. They are saved once, after the last. */
function planRules(context: StateContext, verb: Verb, items: readonly Value[]): Step {
  if (!items.every((item) => item instanceof Dict)) return failed("Each item of 'rules' must be a dictionary");
  const rules = items.map((item) =>
    bindArguments({ name: `iptables.${verb}`, params }, [], item, (text) => context.warn(text)),
  );
  const planOne = (args: RuleArgs): Step => guarded(() => planRule(context, verb, { ...args, save: false }));
  const toSave = rules.flatMap((args) => {
    const file = saveTarget(args.save);
    return file === undefined ? [] : { tool: new Iptables(context, args), file };
  });
  const summary = (outcomes: readonly Outcome[]): Outcome => {
    const names = rules.filter((_, index) => outcomes[index]?.changes).map(({ name }) => name);
    const comment = outcomes.map((outcome) => outcome.comment).join('\n');
    return {
      result: outcomes.every(({ result }) => result),
      comment,
      changes: names.length > 0 ? { locale: names } : {},
    };
  };
  const steps = rules.map(planOne);
  const settled = steps.filter((step): step is Outcome => !isPlan(step));
  if (settled.length === steps.length && toSave.every(({ tool, file }) => tool.isSaved(file))) return summary(settled);
  return {
    comment: steps.map(({ comment }) => comment).join('\n'),
    foresee: () => ({
      changes: summary(steps.map((step) => ({ result: true, comment: '', changes: foresightOf(step).changes })))
        .changes,
    }),
    apply() {
      // Planned afresh, since each rule may change what the next one finds.
      const outcome = summary(rules.map((args) => outcomeOf(planOne(args))));
      for (const { tool, file } of toSave) if (!tool.isSaved(file)) tool.save(file);
      return outcome;
    },
  };
}

const DOCS: Readonly<Record<Verb, string>> = {
  append: 'Adds a rule to the end of a chain unless the chain has it.',
  insert: 'Inserts a rule at `position` unless the chain has it.',
  delete: 'Deletes a rule from a chain. Given only a `position`, it deletes whichever rule is there.',
};

export const iptablesRuleStates: AnyState[] = (['append', 'insert', 'delete'] as const).map((verb) =>
  defineState({
    name: `iptables.${verb}`,
    doc: `${DOCS[verb]} Other arguments describe the rule, as for \`iptables.build_rule\`. \`save\` is True or the path of a file.`,
    params,
    unavailable,
    plan: (context, args) =>
      guarded(() => (args.rules ? planRules(context, verb, args.rules) : planRule(context, verb, args))),
  }),
);
