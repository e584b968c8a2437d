import type { Beacon } from './beacon.ts';
import { certInfo } from './builtin/cert-info.ts';
import { inotify } from './builtin/inotify/index.ts';
import { load } from './builtin/load.ts';
import { log } from './builtin/log.ts';
import { loginRecords } from './builtin/logins.ts';
import { networkInfo } from './builtin/network-info.ts';
import { pkg } from './builtin/pkg.ts';
import { ps } from './builtin/ps.ts';
import { service } from './builtin/service.ts';
import { status } from './builtin/status.ts';
import { diskusage, memusage, swapusage } from './builtin/usage.ts';
import type { Entry } from './entry.ts';

export const BUILT_IN: ReadonlyMap<string, Beacon> = new Map<string, Beacon>([
  ['btmp', loginRecords('btmp', '/var/log/btmp')],
  ['cert_info', certInfo],
  ['diskusage', diskusage],
  ['inotify', inotify],
  ['load', load],
  ['log', log],
  ['memusage', memusage],
  ['network_info', networkInfo],
  ['pkg', pkg],
  ['ps', ps],
  ['service', service],
  ['status', status],
  ['swapusage', swapusage],
  ['wtmp', loginRecords('wtmp', '/var/log/wtmp')],
]);

export function builtInFault(beacon: Beacon, entry: Entry): string | undefined {
  return entry.fault ?? beacon.fault(entry.settings);
}
