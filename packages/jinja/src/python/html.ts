import { split } from './text.ts';

/** The names of U+00A0 to U+00FF, in order. */
const LATIN_1 =
  'nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute ' +
  'micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring ' +
  'AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml ' +
  'times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil ' +
  'egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ' +
  'ugrave uacute ucirc uuml yacute thorn yuml ';
const OTHERS = new Map(
  Object.entries({
    amp: '&',
    lt: '<',
    gt: '>',
    quot: '"',
    apos: "'",
    ndash: '–',
    mdash: '—',
    lsquo: '‘',
    rsquo: '’',
    ldquo: '“',
    rdquo: '”',
    bull: '•',
    hellip: '…',
    euro: '€',
    trade: '™',
    larr: '←',
    rarr: '→',
  }),
);

function namedCharacter(name: string): string | undefined {
  const index = LATIN_1.split(' ').indexOf(name);
  return index < 0 ? OTHERS.get(name) : String.fromCharCode(0xa0 + index);
}

export function unescapeHtml(text: string): string {
  return text.replace(/&(?:#(\d+|x[\da-f]+);?|(\w+);)/gi, (whole, number?: string, name = '') => {
    if (number === undefined) return namedCharacter(name) ?? whole;
    const code = Number(`0${number}`);
    return code === 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? '\ufffd' : String.fromCodePoint(code);
  });
}

export function stripTags(html: string): string {
  let text = '';
  let position = 0;
  for (let start = html.indexOf('<'); start >= 0; start = html.indexOf('<', position)) {
    const [opener, closer] = html.startsWith('<!--', start) ? ['<!--', '-->'] : ['<', '>'];
    const end = html.indexOf(closer, start + opener.length);
    if (end < 0) break;
    text += html.slice(position, start);
    position = end + closer.length;
  }
  return unescapeHtml(split(text + html.slice(position), null).join(' '));
}
