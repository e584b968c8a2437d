import { type AnyState, defineState, failed, param, reporting, succeeded } from '@brine/plugin';
import { guarded, type Step } from '../../file/define.ts';
import { changed, familyParam as family, tableParam as table } from '../shared.ts';
import { hookParams } from './functions.ts';
import { NftTable, type Report } from './operations.ts';
import { saveRules, unavailable } from './tool.ts';

const name = param.text();
const kwargs = param.ignoredKeywords();

interface Wording {
  readonly pending: string;
  readonly done: string;
  failure(cause: string): string;
}

function planChange(stateName: string, change: () => Report, { pending, done, failure }: Wording): Step {
  return {
    comment: pending,
    foresee: reporting(changed(stateName)),
    apply() {
      const { result, comment } = change();
      return result ? succeeded(done, changed(stateName)) : failed(failure(comment));
    },
  };
}

const tableStates = ([true, false] as const).map((isWanted) =>
  defineState({
    name: isWanted ? 'nftables.table_present' : 'nftables.table_absent',
    doc: isWanted ? 'Creates a table unless it exists.' : 'Deletes a table with all that it holds.',
    params: { name, family, kwargs },
    unavailable,
    plan: (context, args) =>
      guarded(() => {
        const target = new NftTable(context, { table: args.name, family: args.family });
        const subject = `nftables table ${args.name}`;
        const where = `${isWanted ? 'in' : 'from'} family ${args.family}`;
        if (target.check().result === isWanted)
          return succeeded(`${subject} ${isWanted ? 'already exists' : 'is already absent'} ${where}`);
        const verb = isWanted ? 'create' : 'delete';
        return planChange(args.name, () => target[verb](), {
          pending: `${subject} would be ${verb}d ${where}`,
          done: `${subject} successfully ${verb}d ${where}`,
          failure: (cause) =>
            `Failed to ${verb} table ${args.name} ${isWanted ? 'for' : 'from'} family ${args.family}\n${cause}`,
        });
      }),
  }),
);

function chainWording(verb: 'create' | 'delete', args: { name: string; table: string; family: string }): Wording {
  const chain = `${args.name} chain in ${args.table} table`;
  return {
    pending: `nftables chain ${args.name} would be ${verb}d in table ${args.table} for family ${args.family}`,
    done: `nftables ${chain} ${verb} success for ${args.family}`,
    failure: (cause) => `Failed to ${verb} ${chain}: ${cause} for ${args.family}`,
  };
}

const chainPresent = defineState({
  name: 'nftables.chain_present',
  doc: 'Creates a chain unless the table has it. A base chain needs `table_type`, `hook` and `priority`.',
  params: { name, table, ...hookParams, family },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const target = new NftTable(context, args);
      if (!target.checkChain(args.name).result)
        return planChange(args.name, () => target.createChain(args.name, args), chainWording('create', args));
      return succeeded(`nftables ${args.name} chain is already exist in ${args.table} table for ${args.family}`);
    }),
});

const chainAbsent = defineState({
  name: 'nftables.chain_absent',
  doc: 'Deletes a chain with its rules.',
  params: { name, table, family },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const target = new NftTable(context, args);
      if (target.checkChain(args.name).result)
        return planChange(args.name, () => target.deleteChain(args.name), chainWording('delete', args));
      return succeeded(`nftables ${args.name} chain is already absent in ${args.table} table for ${args.family}`);
    }),
});

const flush = defineState({
  name: 'nftables.flush',
  doc: 'Deletes the rules of a chain, or of a whole table. It reports a change on every run, and with `ignore_absence` it succeeds if there is no such chain or table.',
  params: { name, family, ignore_absence: param.flag(false), kwargs, table, chain: param.text('') },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const target = new NftTable(context, args);
      const flushed = succeeded(
        `Flush nftables rules in ${args.table} table ${args.chain} chain ${args.family} family`,
        changed(args.name),
      );
      const absent = (kind: string, subject: string) =>
        args.ignore_absence
          ? flushed
          : failed(`Failed to flush ${subject} in family ${args.family}, ${kind} does not exist.`);
      return {
        comment: 'nftables flush not performed in test mode.',
        foresee: () => ({ changes: changed(args.name), isRoutine: true }),
        apply() {
          if (!target.check().result) return absent('table', `table ${args.table}`);
          if (args.chain && !target.checkChain(args.chain).result)
            return absent('chain', `chain ${args.chain} in table ${args.table}`);
          const { result, comment } = target.flush(args.chain);
          return result ? flushed : failed(`Failed to flush nftables rules\n${comment}`);
        },
      };
    }),
});

const setPolicy = defineState({
  name: 'nftables.set_policy',
  doc: 'Sets the policy of a base chain.',
  params: {
    name,
    table,
    family,
    kwargs,
    chain: param.text(),
    policy: param.text(),
    save: param.flag(false),
    save_filename: param.text(null),
  },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const { chain, policy, save } = args;
      const target = new NftTable(context, args);
      const subject = `nftables default policy for chain ${chain} on table ${args.table} for ${args.family}`;
      if (target.policy(chain) === policy.toLowerCase()) return succeeded(`${subject} already set to ${policy}`);
      return {
        comment: `${subject} needs to be set to ${policy}`,
        foresee: reporting(changed(args.name)),
        apply() {
          const complaint = target.setPolicy(chain, policy.toLowerCase());
          if (complaint) return failed(`Failed to set nftables default policy\n${complaint}`);
          if (save) saveRules(context, args.save_filename);
          return succeeded(
            `Set ${save ? 'and saved ' : ''}default policy for ${chain} to ${policy} family ${args.family}`,
            changed(args.name),
          );
        },
      };
    }),
});

export const nftablesChainStates: AnyState[] = [...tableStates, chainPresent, chainAbsent, flush, setPolicy];
