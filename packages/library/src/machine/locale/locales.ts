import { copyFileSync } from 'node:fs';
import { type RunResult, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { attempt } from '../../file/errors.ts';
import { exists } from '../../file/paths.ts';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import { readLines, readSetting, writeLines, writeSetting } from '../config-files.ts';
import { usesSystemd } from '../tools.ts';

/** Splits `de_DE.UTF-8@euro UTF-8`, of which only the first part is required. */
function partsOf(locale: string): { place: string; codeset: string; modifier: string; charmap: string } {
  const [, place = '', codeset = '', modifier = '', charmap = ''] =
    /^([^.@ ]*)\.?([^@ ]*)(\S*) ?(.*)/.exec(locale) ?? [];
  return { place, codeset, modifier, charmap };
}

/** The spelling that `locale -a` uses. */
function normalized(locale: string): string {
  const { place, codeset, modifier } = partsOf(locale);
  const set = codeset && `.${codeset.toLowerCase().replaceAll('-', '')}`;
  return place.replace(/_.*/, (territory) => territory.toUpperCase()) + set + modifier;
}

export function installedLocales(context: Context): string[] {
  return toolOutput(context, ['locale', '-a']).split('\n');
}

export function isInstalled(context: Context, locale: string): boolean {
  return installedLocales(context).map(normalized).includes(normalized(locale));
}

const LOCALE_CONF = '/etc/locale.conf';

/** Where the system's locale is kept when systemd does not look after it. */
function settingFor({ grains }: Context): [path: string, key: string] {
  const family = grains.get('os_family');
  if (family === 'Debian') return ['/etc/default/locale', 'LANG'];
  if (family === 'Suse' && !exists(LOCALE_CONF)) return ['/etc/sysconfig/language', 'RC_LANG'];
  return [family === 'RedHat' && !exists(LOCALE_CONF) ? '/etc/sysconfig/i18n' : LOCALE_CONF, 'LANG'];
}

function systemdVariables(context: Context): string[] {
  return toolOutput(context, ['localectl', 'status']).match(/\b(?:LANG|LANGUAGE|LC_\w+)=\S+/g) ?? [];
}

export function systemLocale(context: Context): string {
  if (!usesSystemd('localectl')) return readSetting(...settingFor(context)) ?? '';
  return (
    systemdVariables(context)
      .find((pair) => pair.startsWith('LANG='))
      ?.slice('LANG='.length) ?? ''
  );
}

/** Salt leaves the earlier text beside each file that it edits here. */
function backUp(path: string): void {
  if (exists(path)) attempt(`Could not back up ${path}`, () => copyFileSync(path, `${path}.bak`));
}

export function setSystemLocale(context: Context, locale: string): void {
  // The files are read by shells.
  if (!/^[\w.@+-]+$/.test(locale)) throw new CommandError(`'${locale}' is not the name of a locale`);
  if (usesSystemd('localectl')) {
    const others = systemdVariables(context).filter((pair) => !pair.startsWith('LANG='));
    // Recent Debian releases forbid this call.
    if (runTool(context, ['localectl', 'set-locale', `LANG=${locale}`, ...others]).status === 0) return;
  }
  const [path, key] = settingFor(context);
  if (path === '/etc/default/locale' && which('update-locale')) runTool(context, ['update-locale']);
  if (path !== LOCALE_CONF && readSetting(path, key) !== locale) backUp(path);
  writeSetting(path, key, path === LOCALE_CONF ? locale : `"${locale}"`, 'append');
}

const LOCALE_GEN = '/etc/locale.gen';

function enable(entry: string): void {
  const lines = readLines(LOCALE_GEN);
  if (lines.some((line) => line.trim() === entry)) return;
  const at = lines.findIndex((line) => line.replace('#', '').trim() === entry);
  backUp(LOCALE_GEN);
  // Salt leaves an empty line after the entry.
  writeLines(LOCALE_GEN, at < 0 ? [...lines, `${entry}\n\n`] : lines.with(at, `${entry}\n\n`));
}

/** Undefined if the system has no definition of the locale. */
export function generate(context: Context, locale: string, verbose: boolean): RunResult | undefined {
  const { place, codeset, modifier, charmap } = partsOf(operand(locale));
  const entry = readLines('/usr/share/i18n/SUPPORTED')
    .map((line) => line.trim())
    .find((line) => normalized(line) === normalized(locale) && line.endsWith(charmap));
  if (which('locale-gen') && exists(LOCALE_GEN)) {
    if (entry === undefined) return undefined;
    enable(entry);
    // Only Ubuntu's takes a name; the others build all that the file lists.
    return runTool(context, ['locale-gen', ...(context.grains.get('os') === 'Ubuntu' ? [normalized(entry)] : [])]);
  }
  if (!which('localedef')) throw new CommandError('Command "locale-gen" or "localedef" was not found on this system.');
  if (!exists(`/usr/share/i18n/locales/${place}${modifier}`)) return undefined;
  const map = partsOf(entry ?? locale).charmap || codeset;
  const sources = ['-i', place + modifier, ...(map ? ['-f', map] : [])];
  return runTool(context, [
    'localedef',
    '--force',
    ...sources,
    locale.split(' ', 1).join(),
    verbose ? '--verbose' : '--quiet',
  ]);
}
