import { type AnyState, defineState, failed, param, reporting, succeeded } from '@brine/plugin';
import { guarded } from '../../file/define.ts';
import { changed, familyParam, identifier, saveTarget, tableParam } from '../shared.ts';
import { Iptables, unavailable } from './tool.ts';

const params = { name: param.text(), table: tableParam, family: familyParam };

const chainPresent = defineState({
  name: 'iptables.chain_present',
  doc: 'Creates a chain unless the table has it.',
  params,
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const { name, table, family } = args;
      const tool = new Iptables(context, args);
      if (tool.chain(name)) return succeeded(`iptables ${name} chain is already exist in ${table} table for ${family}`);
      const chain = `${name} chain in ${table} table`;
      return {
        comment: `iptables ${chain} needs to be set for ${family}`,
        foresee: reporting(changed(name)),
        apply() {
          const complaint = tool.run('-N', identifier(name));
          if (complaint) return failed(`Failed to create ${chain}: ${complaint} for ${family}`);
          return succeeded(`iptables ${chain} create success for ${family}`, changed(name));
        },
      };
    }),
});

const chainAbsent = defineState({
  name: 'iptables.chain_absent',
  doc: 'Empties a chain and deletes it.',
  params,
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const { name, table, family } = args;
      const tool = new Iptables(context, args);
      if (!tool.chain(name))
        return succeeded(`iptables ${name} chain is already absent in ${table} table for ${family}`);
      const chain = `${name} chain in ${table} table`;
      return {
        comment: `iptables ${chain} needs to be removed ${family}`,
        foresee: reporting(changed(name)),
        apply() {
          const complaint = tool.removeChain(name);
          if (complaint) return failed(`Failed to delete ${chain}: ${complaint} for ${family}`);
          return succeeded(`iptables ${chain} delete success for ${family}`, changed(name));
        },
      };
    }),
});

const setPolicy = defineState({
  name: 'iptables.set_policy',
  doc: 'Sets the policy of a built-in chain. `save` is True or the path of a file.',
  params: {
    ...params,
    kwargs: param.ignoredKeywords(),
    chain: param.text(),
    policy: param.text(),
    save: param.value(false),
  },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const { name, table, family, chain, policy } = args;
      const tool = new Iptables(context, args);
      const subject = `iptables default policy for chain ${chain} on table ${table} for ${family}`;
      // A table that nothing has used yet accepts everything, but would be missing from the saved rules.
      const isSet = tool.policy(chain) === policy && tool.dump().split('\n').includes(`*${table}`);
      if (isSet) return succeeded(`${subject} already set to ${policy}`);
      return {
        comment: `${subject} needs to be set to ${policy}`,
        foresee: reporting(changed(name)),
        apply() {
          const complaint = tool.run('-P', identifier(chain), identifier(policy));
          if (complaint) return failed(`Failed to set iptables default policy\n${complaint}`);
          const file = saveTarget(args.save);
          if (file !== undefined) tool.save(file);
          return succeeded(
            `Set ${file === undefined ? '' : 'and saved '}default policy for ${chain} to ${policy} family ${family}`,
            changed(name),
          );
        },
      };
    }),
});

const flush = defineState({
  name: 'iptables.flush',
  doc: 'Deletes the rules of a chain, or of a whole table. It reports a change on every run.',
  params: { ...params, kwargs: param.ignoredKeywords(), chain: param.text('') },
  unavailable,
  plan: (context, args) =>
    guarded(() => {
      const { name, table, family, chain } = args;
      const tool = new Iptables(context, args);
      return {
        comment: `iptables rules in ${name} table ${table} chain ${family} family needs to be flushed`,
        foresee: () => ({ changes: changed(name), isRoutine: true }),
        apply() {
          const complaint = tool.run('-F', chain);
          if (complaint) return failed(`Failed to flush iptables rules\n${complaint}`);
          return succeeded(`Flush iptables rules in ${table} table ${chain} chain ${family} family`, changed(name));
        },
      };
    }),
});

export const iptablesChainStates: AnyState[] = [chainPresent, chainAbsent, setPolicy, flush];
