import { codePointLength, compareText, repr, sliceCodePoints, truthy, type Value } from '@brine/values';
import { defineWithContext } from '../python/callable.ts';
import { toList } from '../python/collections.ts';
import { asIndex, asText } from '../python/convert.ts';
import { escapeHtml, Markup } from '../python/markup.ts';
import { SPACE, split, WORD } from '../python/text.ts';
import { runtimeError } from '../runtime/scope.ts';

interface LinkOptions {
  readonly attributes: string;
  readonly longest: number;
  readonly schemes: readonly string[];
  readonly webAddress: RegExp;
  readonly mailAddress: RegExp;
}

const LABEL = `(?:${WORD}|[%-])`;
const HOSTS = [
  `(?:https?://|www\\.)(?:${LABEL}+\\.)*(?:[a-z]{2,63}|xn--(?:${WORD}|%){2,59})`,
  `(?:${LABEL}{2,63}\\.)+(?:com|net|int|edu|gov|org|info|mil)`,
  'https?://(?:\\d{1,3}(?:\\.\\d{1,3}){3}|\\[(?:[\\da-f]{0,4}:){2}(?:[\\da-f]{0,4}:?){1,6}\\])',
];
const BRACKETS = [
  ['(', ')'],
  ['&lt;', '&gt;'],
  ['<', '>'],
] as const;

function link(text: string, { attributes, longest, schemes, webAddress, mailAddress }: LinkOptions): string {
  if (webAddress.test(text)) {
    const label = codePointLength(text) > longest ? `${sliceCodePoints(text, 0, longest)}...` : text;
    return `<a href="${/^https?:\/\//.test(text) ? '' : 'https://'}${text}"${attributes}>${label}</a>`;
  }
  const address = text.replace(/^mailto:/, '');
  if (mailAddress.test(address) && (address !== text || !/^www\.|^@|:/.test(text))) {
    return `<a href="mailto:${address}">${address}</a>`;
  }
  const known = schemes.some((scheme) => text !== scheme && text.startsWith(scheme));
  return known ? `<a href="${text}"${attributes}>${text}</a>` : text;
}

/** Punctuation around a word stays outside its link, except brackets that close one opened within it. */
function linkWord(word: string, options: LinkOptions): string {
  const start = /^(?:[(<]|&lt;)*/.exec(word)?.[0].length ?? 0;
  let end = Math.max(start, word.length - (/$(?<=((?:[)>.,]|&gt;)*))/.exec(word)?.[1]?.length ?? 0));
  for (const [opener, closer] of BRACKETS) {
    const occurrences = (mark: string): number => word.slice(start, end).split(mark).length - 1;
    let wanted = occurrences(opener) > occurrences(closer) ? occurrences(opener) : 0;
    for (; wanted > 0 && word.includes(closer, end); wanted--) end = word.indexOf(closer, end) + closer.length;
  }
  return word.slice(0, start) + link(word.slice(start, end), options) + word.slice(end);
}

function checkedScheme(value: Value): string {
  const scheme = asText(value);
  if (!/^[\w.+-]{2,}:\/{0,2}$/.test(scheme)) throw runtimeError(`${repr(value)} is not a valid URI scheme prefix.`);
  return scheme;
}

export const urlize = defineWithContext(
  'urlize',
  ['value', ['trim_url_limit', null], ['nofollow', false], ['target', null], ['rel', null], ['extra_schemes', null]],
  (context, value, limit, nofollow, target, rel, schemes) => {
    const relations = new Set(['noopener', ...(truthy(rel) ? split(asText(rel), null) : [])]);
    if (truthy(nofollow)) relations.add('nofollow');
    const relation = escapeHtml([...relations].sort(compareText).join(' '));
    const options = {
      attributes: ` rel="${relation}"${truthy(target) ? ` target="${escapeHtml(target)}"` : ''}`,
      longest: limit === null ? Infinity : asIndex(limit),
      schemes: toList(schemes ?? []).map(checkedScheme),
      webAddress: new RegExp(`^(?:${HOSTS.join('|')})(?::\\d{1,5})?(?:[/?#].*)?$`, 'iu'),
      mailAddress: new RegExp(`^.+@${WORD}(?:${WORD}|[.-])*\\.${WORD}+$`, 'u'),
    };
    const text = escapeHtml(value).replace(new RegExp(`(?:(?!${SPACE}).)+`, 'gs'), (word) => linkWord(word, options));
    return context.autoescape ? new Markup(text) : text;
  },
);
