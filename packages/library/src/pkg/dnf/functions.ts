// The functions that only dnf and yum have.
import { defineFunction, InvocationError, param } from '@brine/plugin';
import { compileRegex, str } from '@brine/values';
import { commaListParam } from '../params.ts';
import { packageProviders } from '../providers.ts';
import { dnf, listLocks, lockedName } from './provider.ts';
import { verify } from './rpm.ts';

const unavailable = packageProviders.unless(dnf);

export const dnfFunctions = [
  defineFunction({
    name: 'pkg.list_holds',
    aliases: ['pkg.get_locked_packages'],
    doc: 'Lists the version locks, or with `full=False` the names of the locked packages. `pattern` is a regular expression for the names.',
    unavailable,
    params: { pattern: param.text('.*'), full: param.flag(true) },
    run(context, { pattern, full }) {
      const reason = dnf.holds.unavailable?.(context);
      if (reason) throw new InvocationError(reason);
      const locks = listLocks(context).filter((lock) => compileRegex(pattern).search(lockedName(lock)));
      return full ? locks : locks.map(lockedName);
    },
  }),
  defineFunction({
    name: 'pkg.verify',
    doc: 'Describes the files of these packages, or of all, that differ from what was installed.',
    unavailable,
    params: {
      names: param.rest(),
      kwargs: param.ignoredKeywords(),
      ignore_types: commaListParam([]),
      verify_options: commaListParam([]),
    },
    run: (context, args) => verify(context, args.names.map(str), args.ignore_types, args.verify_options),
  }),
];
