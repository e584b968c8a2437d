import { type Cursor, END, HASH, isBreak, isGap } from './cursor.ts';

export const STANDARD_TAG = 'tag:yaml.org,2002:';

const TAG = /!<([\w;/?:@&=+$.%!~*'(),[\]-]+)>|(![\w-]*!|!)([\w;/?:@&=+$.%!~*'()-]*)/y;
const VERSION_DIRECTIVE = /%YAML[ \t]+0*1\.0*[12](?!\d)/y;
const TAG_DIRECTIVE = /%TAG[ \t]+(![\w-]*!|!)[ \t]+([\w;/?:@&=+$.%!~*'(),[\]-]+)(?=[\s\0])/y;

/** The prefix that each tag handle, such as `!!`, stands for. */
export type TagHandles = ReadonlyMap<string, string>;

/** Reads the `%` lines and the `---` that may open a document. */
export function scanPrologue(cursor: Cursor): TagHandles {
  const handles = new Map<string, string>();
  const seen = new Set<string>();
  cursor.skipToContent();
  while (cursor.column === 0 && cursor.char === '%') {
    const start = cursor.offset;
    const directive = cursor.take(VERSION_DIRECTIVE) ?? cursor.take(TAG_DIRECTIVE);
    cursor.skipBlanks();
    if (!directive || !(cursor.code === HASH || cursor.code === END || isBreak(cursor.code))) {
      cursor.fail("a line that starts with '%' must be %YAML 1.1, %YAML 1.2 or a %TAG directive", start);
    }
    const [, handle = 'version', prefix] = directive;
    if (seen.has(handle)) cursor.fail('this directive is given twice', start);
    seen.add(handle);
    if (prefix !== undefined) handles.set(handle, decodeUri(cursor, prefix, start));
    cursor.skipToContent();
  }
  if (cursor.atMarker('---')) {
    cursor.offset += 2;
    cursor.skipIndicator(false);
  } else if (seen.size > 0 || cursor.atMarker('...')) cursor.fail("expected '---' to start the document");
  return new Map([['!', '!'], ['!!', STANDARD_TAG], ...handles]);
}

/** Reads a tag and gives its full name. */
export function scanTag(cursor: Cursor, handles: TagHandles): string {
  const start = cursor.offset;
  const [whole, verbatim, handle = '', suffix = ''] = cursor.take(TAG) ?? [];
  const ended = isGap(cursor.code) || (cursor.flowDepth > 0 && cursor.char === ',');
  if (ended && whole === '!') return whole;
  if (ended && verbatim !== undefined) return decodeUri(cursor, verbatim, start);
  const prefix = handles.get(handle);
  if (!ended || suffix === '' || prefix === undefined) {
    cursor.fail("this is not a valid tag; quote text that starts with '!'", start);
  }
  return prefix + decodeUri(cursor, suffix, start);
}

function decodeUri(cursor: Cursor, text: string, offset: number): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return cursor.fail("this tag has a malformed '%' escape", offset);
  }
}
