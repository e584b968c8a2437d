import { type AnyFunction, type Context, defineFunction, param } from '@brine/plugin';
import { textsAt } from '@brine/values';
import { splitNames } from './session.ts';

const GRAIN = 'state_runs_disabled';

/** Salt's reason for each of these SLS that may not run. */
export function disabledReasons({ grains }: Context, names: readonly string[]): string[] {
  return names.flatMap((name) =>
    textsAt(grains, GRAIN).flatMap((entry) => {
      const isPattern = entry.includes('.*');
      if (isPattern ? !name.startsWith(`${entry.split('.')[0]}.`) : name !== entry) return [];
      const by = isPattern ? ` by "${entry}"` : '';
      return `The state file "${name}" is currently disabled${by}, to re-enable, run state.enable ${entry}.`;
    }),
  );
}

function defineSwitch(verb: 'disable' | 'enable', doc: string): AnyFunction {
  return defineFunction({
    name: `state.${verb}`,
    doc,
    params: { states: param.value() },
    run(context, { states }) {
      const disabled = new Set(textsAt(context.grains, GRAIN));
      const before = disabled.size;
      const lines = splitNames(states).map((name) => {
        const already = disabled.has(name) === (verb === 'disable');
        if (verb === 'disable') disabled.add(name);
        else disabled.delete(name);
        return `Info: ${name} state ${already ? 'already ' : ''}${verb}d.`;
      });
      if (disabled.size !== before) context.call('grains.setval', [GRAIN, [...disabled]]);
      return { res: true, msg: lines.join('\n') };
    },
  });
}

export const switches = [
  defineSwitch(
    'disable',
    'Keeps SLS, state functions or `highstate` from running on this minion until they are enabled.',
  ),
  defineSwitch('enable', 'Undoes `state.disable`.'),
  defineFunction({
    name: 'state.list_disabled',
    doc: 'Lists what `state.disable` keeps from running.',
    params: {},
    run: (context) => context.grains.get(GRAIN) ?? '',
  }),
];
