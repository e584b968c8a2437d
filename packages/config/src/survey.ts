import { join } from 'node:path';
import { errorMessage, statIfExists } from '@brine/host';
import { Dict, deepCopy, dictAt, mapTexts, SourceError, str, type Value } from '@brine/values';
import { checkSettings } from './check.ts';
import { ConfigFiles } from './files.ts';
import { defaultOptions, type Role } from './options.ts';
import { SDB_DRIVERS } from './sdb/drivers.ts';
import { parseSdbUri } from './sdb/lookup.ts';

export interface SurveyedSetting {
  readonly name: string;
  /** `file:line`. */
  readonly place: string;
  /** Whether it would keep the daemon from starting. */
  readonly isRefused: boolean;
  readonly note?: string;
}

export interface Survey {
  /** The settings that are usable, over the defaults. No path is derived. */
  readonly opts: Dict;
  readonly settings: readonly SurveyedSetting[];
}

/** Judges each setting by itself, where loading stops at the first fault. It writes nothing, and reads no sdb. */
export function surveyConfig(role: Role, folder: string): Survey | undefined {
  if (![role, `${role}.d`].some((name) => statIfExists(join(folder, name)))) return undefined;
  const files = new ConfigFiles(join(folder, role), `${role}.d/*.conf`);
  const [opts, defaults] = [defaultOptions(role), defaultOptions(role)];
  // What lies in the default folder was synced from the trees. A minion with a master has no trees of its own.
  for (const key of ['extension_modules', 'utils_dirs']) opts.delete(key);
  if (role === 'minion' && files.settings.get('file_client') !== 'local')
    for (const key of ['file_roots', 'pillar_roots']) opts.delete(key);
  const settings = [...files.settings].map(([key, given]): SurveyedSetting => {
    const position = files.locate(key);
    const found = { name: str(key), place: position ? `${position.file}:${position.line}` : folder };
    const drivers = sdbDrivers(files.settings, given);
    const lacking = drivers.find((driver) => !SDB_DRIVERS.has(driver));
    if (lacking !== undefined) return { ...found, isRefused: true, note: `There is no sdb driver '${lacking}'` };
    if (drivers.length > 0 && typeof given === 'string')
      return { ...found, isRefused: false, note: 'Its value in sdb was not checked' };
    files.warnings.length = 0;
    try {
      opts.update(checkSettings(files, role, defaults, new Dict([[key, given]])));
      return { ...found, isRefused: false, note: files.warnings[0]?.replace(/^.*?:\d+:\d+: /, '') };
    } catch (error) {
      return { ...found, isRefused: true, note: error instanceof SourceError ? error.reason : errorMessage(error) };
    }
  });
  return { opts, settings };
}

/** The drivers of the profiles that the sdb URIs within a value name. */
function sdbDrivers(settings: Dict, value: Value): string[] {
  const drivers: string[] = [];
  mapTexts(deepCopy(value), (text) => {
    const driver = dictAt(settings, parseSdbUri(text)?.profile ?? null)?.get('driver');
    if (driver !== undefined) drivers.push(str(driver));
    return text;
  });
  return drivers;
}
