import { resolve } from 'node:path';
import type { Fields } from '@brine/values';
import type { Probe } from './probe.ts';

export function localeGrains(probe: Probe, env: NodeJS.ProcessEnv): Fields {
  const [name = '', encoding = 'UTF-8'] = (env.LC_ALL || env.LC_CTYPE || env.LANG || 'C').split(/[.@]/);
  const neutral = name === 'C' || name === 'POSIX';
  // Python moves from the C locale to C.UTF-8, which it calls en_US, unless LC_ALL forbids that.
  const unset = neutral && env.LC_ALL === name;
  const language = neutral ? 'en_US' : name;
  return {
    locale_info: {
      defaultlanguage: unset ? null : language,
      defaultencoding: unset ? null : encoding.replace(/^utf-?8$/i, 'UTF-8'),
      detectedencoding: 'utf-8',
      timezone: zoneAbbreviation(zoneRule(probe, env.TZ), new Date().getTimezoneOffset()),
    },
  };
}

/** The POSIX rule, such as `CET-1CEST,M3.5.0,M10.5.0/3`, which is the last line of a zone's file. */
function zoneRule(probe: Probe, zone: string | undefined): string {
  const path = zone ? resolve('/usr/share/zoneinfo', zone.replace(/^:/, '')) : '/etc/localtime';
  return probe.read(path, 'latin1')?.split('\n').at(-2) ?? zone ?? '';
}

/** `Intl` is slow to load, and knows few abbreviations outside America. */
export function zoneAbbreviation(rule: string, minutesWest: number): string {
  const parts = /^<?([A-Za-z]+|[-+]\d+)>?([-+]?)(\d+)(?::(\d+))?(?:<?([A-Za-z]+|[-+]\d+))?/.exec(rule);
  const [, standard = 'UTC', sign, hours, minutes = 0, summer = standard] = parts ?? [];
  const standardOffset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  return standardOffset === minutesWest ? standard : summer;
}
