import { readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { labelledLines } from '@brine/grains';
import { isInside } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { isFile, isLink } from '../../file/paths.ts';
import { replaceWithLink } from '../../file/write.ts';
import { complaintOf, runTool } from '../../service/tools.ts';
import { readLines, readSetting, writeLines, writeSetting } from '../config-files.ts';
import { usesSystemd } from '../tools.ts';

const ZONES = '/usr/share/zoneinfo';
const LOCALTIME = '/etc/localtime';
const SYSCONFIG = '/etc/sysconfig/clock';
const RC_DEFAULTS = '/etc/default/rcS';
const ADJTIME = '/etc/adjtime';

export const zonePath = (zone: string): string => `${ZONES}/${zone}`;
export const isZone = (zone: string): boolean => isInside(ZONES, zonePath(zone)) && isFile(zonePath(zone));

function timedatectl(context: Context, ...args: string[]): string {
  const result = runTool(context, ['timedatectl', ...args]);
  if (result.status !== 0) throw new CommandError(`timedatectl failed: ${complaintOf(result)}`);
  return result.stdout;
}

function reported(context: Context, label: string): string | undefined {
  return new Map(labelledLines(timedatectl(context))).get(label)?.split(' ', 1)[0];
}

function keepsZoneFile({ grains }: Context): boolean {
  return grains.get('os_family') === 'Debian' || grains.get('os_family') === 'Gentoo';
}

export function currentZone(context: Context): string | undefined {
  if (usesSystemd('timedatectl')) return reported(context, 'Time zone');
  const target = isLink(LOCALTIME) ? resolve('/etc', readlinkSync(LOCALTIME)) : '';
  // The link is what programs obey; the files only record a choice.
  if (target.startsWith(`${ZONES}/`)) return target.slice(ZONES.length + 1);
  return readLines('/etc/timezone')[0]?.trim() || readSetting(SYSCONFIG, 'ZONE') || readSetting(SYSCONFIG, 'TIMEZONE');
}

export function hasZone(context: Context, zone: string): boolean {
  const current = currentZone(context);
  if (current !== undefined) return current === zone;
  return isFile(LOCALTIME) && isZone(zone) && readFileSync(LOCALTIME).equals(readFileSync(zonePath(zone)));
}

export function setZone(context: Context, zone: string): void {
  if (usesSystemd('timedatectl')) timedatectl(context, 'set-timezone', zone);
  replaceWithLink(LOCALTIME, (temporary) => symlinkSync(zonePath(zone), temporary));
  if (keepsZoneFile(context)) writeLines('/etc/timezone', [`${zone}\n`]);
  for (const key of ['ZONE', 'TIMEZONE']) writeSetting(SYSCONFIG, key, `"${zone}"`, 'skip');
}

/** `UTC`, `localtime` or, from /etc/adjtime, `LOCAL`. Null if nothing says. */
export function hardwareClock(context: Context): string | null {
  if (usesSystemd('timedatectl')) return reported(context, 'RTC in local TZ') === 'yes' ? 'localtime' : 'UTC';
  const isUtc = readSetting(RC_DEFAULTS, 'UTC');
  if (isUtc !== undefined) return isUtc.toLowerCase() === 'yes' ? 'UTC' : 'localtime';
  return readLines(ADJTIME)[2]?.trim() ?? null;
}

export function setHardwareClock(context: Context, clock: string): void {
  if (clock !== 'UTC' && clock !== 'localtime') throw new InvocationError("Only 'UTC' and 'localtime' are allowed");
  const isUtc = clock === 'UTC';
  if (usesSystemd('timedatectl')) {
    timedatectl(context, 'set-local-rtc', String(!isUtc));
    return;
  }
  writeSetting(RC_DEFAULTS, 'UTC', isUtc ? 'yes' : 'no', 'skip');
  const [drift = '0.0 0 0.0', calibrated = '0'] = readLines(ADJTIME);
  writeLines(ADJTIME, [drift, calibrated, isUtc ? 'UTC\n' : 'LOCAL\n']);
}
