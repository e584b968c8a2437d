import { CommandError, defineFunction, defineState, failed, param, succeeded } from '@brine/plugin';
import { guarded } from '../../file/define.ts';
import { toolOutput } from '../../service/tools.ts';
import type { Subject } from '../../subject.ts';
import { currentZone, hardwareClock, hasZone, isZone, setHardwareClock, setZone, zonePath } from './settings.ts';

const unknownZone = (zone: string): string => `Zone does not exist: ${zonePath(zone)}`;

const functions = [
  defineFunction({
    name: 'timezone.get_zone',
    doc: "Returns the name of the host's time zone, such as Europe/Oslo.",
    params: {},
    run(context) {
      const zone = currentZone(context);
      if (zone === undefined) throw new CommandError('Unable to get timezone');
      return zone;
    },
  }),
  defineFunction({
    name: 'timezone.get_zonecode',
    doc: 'Returns the abbreviation of the time zone, such as CET.',
    params: {},
    run: (context) => toolOutput(context, ['date', '+%Z']),
  }),
  defineFunction({
    name: 'timezone.get_offset',
    doc: 'Returns the offset from UTC, such as +0100.',
    params: {},
    run: (context) => toolOutput(context, ['date', '+%z']),
  }),
  defineFunction({
    name: 'timezone.zone_compare',
    doc: 'Tells whether the host is in a time zone.',
    params: { timezone: param.text() },
    run: (context, { timezone }) => hasZone(context, timezone),
  }),
  defineFunction({
    name: 'timezone.set_zone',
    doc: "Sets the host's time zone. Programs that are running may keep the old one until they restart.",
    params: { timezone: param.text() },
    run(context, { timezone }) {
      if (!isZone(timezone)) return unknownZone(timezone);
      setZone(context, timezone);
      return true;
    },
  }),
  defineFunction({
    name: 'timezone.get_hwclock',
    doc: 'Tells whether the hardware clock keeps UTC or local time.',
    params: {},
    run: hardwareClock,
  }),
  defineFunction({
    name: 'timezone.set_hwclock',
    doc: 'Declares that the hardware clock keeps `UTC` or `localtime`.',
    params: { clock: param.text() },
    run(context, { clock }) {
      setHardwareClock(context, clock);
      return true;
    },
  }),
];

const sentence = (...clauses: (string | false)[]): string => clauses.filter(Boolean).join(', ');

const system = defineState({
  name: 'timezone.system',
  doc: 'Keeps the host in a time zone, and its hardware clock on UTC. With `utc` False, the clock is left as it is.',
  params: { name: param.text(), utc: param.flag(true) },
  plan: (context, { name, utc }) =>
    guarded(() => {
      const needsZone = !hasZone(context, name);
      const needsUtc = utc && (hardwareClock(context) ?? 'UTC') !== 'UTC';
      if (!needsZone && !needsUtc) {
        return succeeded(sentence(`Timezone ${name} already set`, utc && `UTC already set to ${name}`));
      }
      const changes = { timezone: needsZone ? name : undefined, utc: needsUtc || undefined };
      const failure = needsZone && !isZone(name) ? `Failed to set timezone: ${unknownZone(name)}` : undefined;
      return {
        comment: sentence(needsZone && `Timezone ${name} needs to be set`, needsUtc && 'UTC needs to be set to True'),
        foresee: () => ({ changes, failure }),
        apply() {
          if (failure) return failed(failure);
          if (needsZone) setZone(context, name);
          if (needsUtc) setHardwareClock(context, 'UTC');
          return succeeded(sentence(needsZone && `Set timezone ${name}`, needsUtc && 'Set UTC to True'), changes);
        },
      };
    }),
});

export const timezoneTopic: Subject = { functions, states: [system] };
