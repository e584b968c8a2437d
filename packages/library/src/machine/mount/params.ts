import { param, paramKind } from '@brine/plugin';

/** Mount options, as a list or separated by commas. */
export const optionsParam = paramKind<string[], string>('text or a list of text', (value) =>
  param
    .texts()
    .convert(value)
    .flatMap((text) => text.split(',').filter(Boolean)),
);

export const configParam = param.text('/etc/fstab');
export const matchOnParam = param.texts('auto');

export const withoutTrailingSlash = (path: string): string => path.replace(/(?<=.)\/+$/, '');
