import { errorMessage } from '@brine/host';
import { type Dict, mapTexts, str } from '@brine/values';
import type { ConfigFiles } from '../files.ts';
import { findSdbEntry, parseSdbUri } from './lookup.ts';

/** Replaces each sdb URI among the settings by the value that it names. */
export function resolveSdbSettings(files: ConfigFiles, mainFile: string): void {
  let opts: Dict | undefined;
  for (const [key, given] of files.settings) {
    const resolved = mapTexts(given, (text) => {
      if (!parseSdbUri(text)) return text;
      opts ??= files.settings.copy().set('conf_file', mainFile);
      const entry = findSdbEntry({ opts }, text);
      if (!entry) files.warn(key, `'${str(key)}' holds ${str(text)}, but the configuration has no such sdb profile`);
      try {
        const value = entry ? entry.get() : text;
        if (value === null) files.warn(key, `'${str(key)}' holds ${str(text)}, which has no value`);
        return value;
      } catch (error) {
        throw files.fault(key, errorMessage(error));
      }
    });
    files.settings.set(key, resolved);
  }
}
