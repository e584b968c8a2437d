import { defineFunction, defineState, failed, param, reporting, succeeded } from '@brine/plugin';
import { guarded } from '../../file/define.ts';
import { complaintOf } from '../../service/tools.ts';
import type { Subject } from '../../subject.ts';
import { generate, installedLocales, isInstalled, setSystemLocale, systemLocale } from './locales.ts';

const functions = [
  defineFunction({
    name: 'locale.list_avail',
    doc: 'Lists the locales that are ready for use.',
    params: {},
    run: installedLocales,
  }),
  defineFunction({
    name: 'locale.avail',
    doc: 'Tells whether a locale is ready for use, however its character set is spelled.',
    params: { locale: param.text() },
    run: (context, { locale }) => isInstalled(context, locale),
  }),
  defineFunction({
    name: 'locale.get_locale',
    doc: "Returns the system's `LANG`.",
    params: {},
    run: systemLocale,
  }),
  defineFunction({
    name: 'locale.set_locale',
    doc: "Sets the system's `LANG`.",
    params: { locale: param.text() },
    run(context, { locale }) {
      setSystemLocale(context, locale);
      return true;
    },
  }),
  defineFunction({
    name: 'locale.gen_locale',
    doc: "Builds a locale, and tells whether that worked. With `verbose`, it returns the tool's output and status.",
    params: { locale: param.text(), kwargs: param.ignoredKeywords(), verbose: param.flag(false) },
    run(context, { locale, verbose }) {
      const result = generate(context, locale, verbose);
      if (!result || !verbose) return result?.status === 0;
      return { pid: result.pid, retcode: result.status, stdout: result.stdout, stderr: result.stderr };
    },
  }),
];

const states = [
  defineState({
    name: 'locale.system',
    doc: "Keeps the system's `LANG` at a locale.",
    params: { name: param.text() },
    plan: (context, { name }) =>
      guarded(() => {
        if (systemLocale(context) === name) return succeeded(`System locale ${name} already set`);
        return {
          comment: `System locale ${name} needs to be set`,
          foresee: reporting({ locale: name }),
          apply() {
            setSystemLocale(context, name);
            return succeeded(`Set system locale ${name}`, { locale: name });
          },
        };
      }, 'Failed to set system locale: '),
  }),
  defineState({
    name: 'locale.present',
    doc: 'Builds a locale unless it is ready for use.',
    params: { name: param.text() },
    plan: (context, { name }) =>
      guarded(() => {
        if (isInstalled(context, name)) return succeeded(`Locale ${name} is already present`);
        return {
          comment: `Locale ${name} needs to be generated`,
          foresee: reporting({ locale: name }),
          apply() {
            const result = generate(context, name, false);
            if (result?.status === 0) return succeeded(`Generated locale ${name}`, { locale: name });
            return failed(`Failed to generate locale ${name}${result ? `: ${complaintOf(result)}` : ''}`);
          },
        };
      }),
  }),
];

export const localeTopic: Subject = { functions, states };
