import { readFileSync } from 'node:fs';
import { parseSaltUrl } from '@brine/fileserver';
import { statIfExists } from '@brine/host';
import { CommandError, type Context, defineFunction, InvocationError, param, type RenderRequest } from '@brine/plugin';
import { codePointLength, dictAt, PyError, stripEnd, textAt, truthy, wrapText } from '@brine/values';

const renderer = defineFunction({
  name: 'slsutil.renderer',
  doc: 'Renders a file or a string through a pipe of renderers. Further keywords, and the keys of `context`, become variables.',
  params: {
    path: param.text(null),
    string: param.text(null),
    default_renderer: param.text('jinja|yaml'),
    kwargs: param.keywords(),
  },
  run(context, { path, string, default_renderer, kwargs }) {
    if (!path && !string) throw new InvocationError('Must pass path or string.');
    if (path && string) throw new InvocationError('Must not pass both path and string.');
    const saltenv = textAt(kwargs, 'saltenv') ?? 'base';
    const variables = kwargs.copy().update(dictAt(kwargs, 'context') ?? []);
    variables.delete('context');
    const text = path ? readTemplate(context, path, saltenv) : { source: string ?? '' };
    return context.renderer.renderData({ ...text, saltenv, variables }, default_renderer).data;
  },
});

function readTemplate(context: Context, url: string, saltenv: string): Omit<RenderRequest, 'saltenv'> {
  const served = parseSaltUrl(url);
  const path = served?.path ?? url.replace(/^file:\/\//, '');
  let localPath: unknown = path;
  if (served) localPath = context.files.fetch(path, served.saltenv ?? saltenv);
  else if (!path.startsWith('/')) localPath = context.call('cp.get_url', [url]);
  if (typeof localPath !== 'string' || !statIfExists(localPath)?.isFile()) {
    throw new CommandError(`Template does not exist: ${url.replace(/(?<=:\/\/)[^/]*@/, '<redacted>@')}`);
  }
  return { source: readFileSync(localPath), path: served ? path : localPath, localPath };
}

const TITLE = 'THIS FILE IS MANAGED BY SALT - DO NOT EDIT';
const NOTICE =
  'The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.';

const banner = defineFunction({
  name: 'slsutil.banner',
  doc: 'Makes a boxed comment that warns against editing a managed file.',
  params: {
    width: param.integer(72),
    commentchar: param.text('#'),
    borderchar: param.text('#'),
    blockstart: param.text(null),
    blockend: param.text(null),
    title: param.text(null),
    text: param.text(null),
    newline: param.flag(false),
  },
  run(_, { width, commentchar, borderchar, blockstart, blockend, title, text, newline }) {
    const [left, right] = [stripEnd(commentchar), commentchar.trim()];
    const inner = width - codePointLength(left + right) - 2;
    if (inner <= 0) throw new PyError('ArgumentValueError', 'Width is too small to render banner');
    const boxed = (words: string, indentFor: (slack: number) => number): string[] =>
      wrapText(words, { width: inner }).map((line) => {
        const slack = inner - codePointLength(line);
        return `${left} ${' '.repeat(indentFor(slack))}${line}${' '.repeat(slack - indentFor(slack))} ${right}`;
      });
    const border = commentchar + ([...borderchar][0] ?? '').repeat(inner + 2) + right;
    const spacer = commentchar + ' '.repeat(Math.max(0, width - 2 * codePointLength(commentchar))) + commentchar;
    // Python's `center` gives an odd space to the left only when the width is odd.
    const heading = boxed(title ?? TITLE, (slack) => (slack >> 1) + (slack & inner & 1));
    const lines = [blockstart, border, spacer, ...heading, spacer, ...boxed(text ?? NOTICE, () => 0), border, blockend];
    return lines.filter((line) => line !== null).join('\n') + (newline ? '\n' : '');
  },
});

const boolstr = defineFunction({
  name: 'slsutil.boolstr',
  doc: "Gives `true` or `false`, or the words that you choose, by a value's truth.",
  params: { value: param.value(), true: param.value('true'), false: param.value('false') },
  run: (_, args) => (truthy(args.value) ? args.true : args.false),
});

export const textFunctions = [renderer, banner, boolstr];
