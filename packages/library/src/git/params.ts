import { ArgumentProblem, type Param, param, paramKind } from '@brine/plugin';
import { sequenceItems, str } from '@brine/values';
import { splitShellWords } from '../cmd/shell-words.ts';

/** The name of a revision, a branch or a remote, which git must not take for an option. */
export const refParam = paramKind<string, string>('a name', (value) => {
  const name = param.text().convert(value);
  if (name.startsWith('-')) throw new ArgumentProblem('cannot start with a dash');
  return name;
});

/** Words for git's command line: a list, or text that is split as a shell would. */
export const optionsParam: Param<string[]> = {
  ...param.value(''),
  typeLabel: 'options, as text or a list',
  convert: (value) => (value === null ? [] : (sequenceItems(value)?.map(str) ?? splitShellWords(str(value)))),
};

export const commaListParam = paramKind<string[], never>('a list, or text with commas', (value) =>
  (sequenceItems(value) ?? str(value).split(',')).map(str),
);

export const options = { opts: optionsParam, git_opts: optionsParam };

/** `password` is that of a Windows account. Salt ignores it on Linux. */
export const account = { user: param.text(null), password: param.value(null) };

export const identity = param.texts(null);
export const https = { https_user: param.text(null), https_pass: param.text(null) };
export const ignore_retcode = param.flag(false);
export const output_encoding = param.unsupported(null, "git's output is read as UTF-8");
export const saltenv = param.text('base');

/** Salt's `**kwargs`, where it only takes the keys that follow. */
export const keywordsOnly = { kwargs: param.ignoredKeywords() };
