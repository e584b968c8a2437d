import { type Context, defineState, failed, param, type ScratchSlot, StateFailure, succeeded } from '@brine/plugin';
import { type Dict, includes, str, traverse, truthy, type Value } from '@brine/values';
import { saveList } from './setters.ts';
import { atPath } from './states.ts';
import { withNested } from './store.ts';

const PARAMS = { name: param.text(), value: param.value(), delimiter: param.text(':') };

function save(context: Context, path: string, list: Value[]): Dict {
  const saved = saveList(context, path, list);
  if (typeof saved === 'string') throw new StateFailure(saved);
  return saved;
}

/** The values that earlier states of a dry run would have added, by grain. */
const pendingValues: ScratchSlot<Map<string, Value[]>> = () => new Map();

export const listPresent = defineState({
  name: 'grains.list_present',
  doc: 'Keeps a value, or each value of a list, in a list grain, which it creates if need be.',
  params: PARAMS,
  plan: (context, { value, ...args }) =>
    atPath(args, (path) => {
      const found = traverse(context.grains, path);
      if (truthy(found) && !Array.isArray(found)) return failed(`Grain ${path} is not a valid list`);
      const list = Array.isArray(found) ? found : [];
      const pending = context.scratch(pendingValues);
      const known = [...list, ...(pending.get(path) ?? [])];
      const wanted = [value].flat();
      const missing = wanted.filter((item, index) => !includes([...known, ...wanted.slice(0, index)], item));
      const there = wanted.filter((item) => includes(known, item));
      if (missing.length === 0) {
        const where = list.length > 0 ? `in grain ${path} (or pending)` : `pending in grain ${path}`;
        return succeeded(`Value ${str(value)} is already ${where}`);
      }
      pending.set(path, [...(pending.get(path) ?? []), ...missing]);
      const added = str(Array.isArray(value) ? missing : value);
      const note = `Removed value ${str(there)} from update due to value found in "${path}" (or pending).\n`;
      return {
        comment:
          list.length > 0
            ? `Value ${added} is set to be appended to grain ${path}`
            : `Grain ${path} is set to be added`,
        changes: { new: found === undefined ? '' : found },
        foresee: () => ({
          changes: { new: withNested(context.grains, path, [...list, ...missing], { delimiter: ':' }) },
        }),
        apply() {
          pending.delete(path);
          const saved = save(context, path, [...list, ...missing]);
          return succeeded(`${there.length > 0 ? note : ''}Append value ${added} to grain ${path}`, { new: saved });
        },
      };
    }),
});

export const listAbsent = defineState({
  name: 'grains.list_absent',
  doc: 'Keeps a value, or each value of a list, out of a list grain.',
  params: PARAMS,
  plan: (context, { value, ...args }) =>
    atPath(args, (path) => {
      const list = traverse(context.grains, path);
      if (!truthy(list)) return succeeded(`Grain ${path} does not exist`);
      if (!Array.isArray(list)) return failed(`Grain ${path} is not a valid list`);
      const unwanted = [value].flat();
      const deleted = unwanted.filter((item) => includes(list, item));
      const describe = (fate: string): string =>
        unwanted
          .map((item) => `Value ${str(item)} ${includes(list, item) ? fate : `is absent from grain ${path}`}`)
          .join('\n');
      if (deleted.length === 0) return succeeded(describe(''));
      return {
        comment: describe(`in grain ${path} is set to be deleted`),
        changes: { deleted },
        apply() {
          const kept = list.filter((item) => !includes(unwanted, item));
          save(context, path, kept);
          return succeeded(describe(`was deleted from grain ${path}`), { deleted });
        },
      };
    }),
});

export const appendState = defineState({
  name: 'grains.append',
  doc: 'Adds a value to a list grain that exists. With convert, a grain that is not a list becomes one.',
  params: { name: param.text(), value: param.value(), convert: param.flag(false), delimiter: param.text(':') },
  plan: (context, { value, convert, ...args }) =>
    atPath(args, (path) => {
      const found = traverse(context.grains, path);
      if (found === undefined) return failed(`Grain ${path} does not exist`);
      const isList = Array.isArray(found);
      if (!isList && !convert) return failed(`Grain ${path} is not a valid list`);
      const missing = [value].flat().filter((item) => !isList || !includes(found, item));
      if (isList && (missing.length === 0 || includes(found, value))) {
        return succeeded(`Value ${str(value)} is already in the list for grain ${path}`);
      }
      return {
        comment: isList
          ? `Value ${str(value)} in grain ${path} is set to be added`
          : `Grain ${path} is set to be converted to list and value ${str(value)} will be added`,
        changes: { added: value },
        apply() {
          save(context, path, [...[found ?? []].flat(), ...missing]);
          return succeeded(`Value ${str(value)} was added to grain ${path}`, { added: value });
        },
      };
    }),
});
