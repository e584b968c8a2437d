import { textAt } from './fields.ts';
import { fnmatch } from './fnmatch.ts';
import { maskSecrets, PLACEHOLDER } from './mask.ts';
import { Dict, sequenceItems, type Value } from './model.ts';
import { str } from './repr.ts';

const SECRET_WORD =
  /(?<!by|com)pass(?!enger|ive|through)|secret|token|credential|private|(?:^|[^a-z])(?:\w*key|keys|pwd?|psk|pin|auth|salt|seed|hash|dsn|vault|creds?|community)(?![a-z])/;

/** Keys for a setting, even among secrets: `vault:user`, `private_ip`, `key_file`. */
const SETTING_KEY =
  /(?:^|[-_.])(?:user(?:name)?|owner|group|host(?:name)?|addr(?:ess)?|ip|port|url|path|file|dir|home|shell|version|type|method|backend|mode|level|service|pkg|package|ttl|timeout)$/i;
/** Below such a key there are no settings. */
const SURELY_SECRET = /pass|pwd|secret|token/i;
const FILE_PATH = /^\/(?:etc|var|usr|opt|srv|run|home|root)(?:\/[a-z\d._-]{1,24})+$/;

/** Text that is plainly a setting. Any other text in a pillar is taken for a secret. */
const HARMLESS = [
  /^[A-Za-z][a-z]{0,15}\d{0,2}(?:[-_.@][a-z]{1,16}\d{0,2}|[-_.]\d{1,3})*$/, // A name, host or mail address
  /^[A-Z]{1,8}$/,
  /^(?:[A-Z][a-z]+\/[A-Z][A-Za-z_]+|[a-z]{2}_[A-Z]{2}(?:\.[\w-]+)?)$/, // A time zone or locale
  /^v?\d{1,5}(?:[-.:/]\d{1,5})*(?:[a-zA-Z%]{1,3}|[-+~][a-z\d.+~]{1,16})?$/, // A number, size, version or address
  /^(?:[a-z]+:\/\/[a-z\d.-]*(?::\d+)?)?(?:\/[a-z\d._-]{0,24})*$/, // A path, or a URL without user or query
];

/** A shorter secret is masked only where it stands alone, or it would riddle all other words. */
const SHORT = 6;
const SHORTEST_LINE = 4;

const SECRET_SETTING =
  /^(.*?(?:(?<!(?:proxy|[cs]gi|grpc)_?)pass(?:word|wd|phrase)?|secret|token|[-_]key|apikey)["']?(?:[ \t]*[=:][ \t]*|[ \t]+))[^\s/].*/i;
const PRIVATE_KEY = /(?<=BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----\r?\n)(?:(?![-+ ]?-----END).*\n)+/g;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/@]+(?=@)/g;

const REPLACEMENTS = [
  ['old', 'new'],
  ['before', 'after'],
] as const;

/** Whether a key or an argument of this name is likely to hold a secret. */
export function namesSecret(name: string): boolean {
  return SECRET_WORD.test(name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase());
}

/** Why a value is secret: a key above it suggests so, or the user has said so. */
type Standing = 'open' | 'suspected' | 'declared';

/** The secrets of one pillar, and how to keep them out of text that was made from it. */
export class Secrets {
  private readonly texts = new Set<string>();
  private readonly paths: readonly string[];
  private pattern: RegExp | undefined;

  /** `paths` are globs such as `db:*`, for values that are secret whatever they look like. */
  constructor(pillar: Value = null, paths: readonly string[] = []) {
    this.paths = paths;
    this.collect(pillar, '', 'open');
  }

  /** Counts all the text in a value as secret. */
  add(value: Value): this {
    this.collect(value, '', 'declared');
    return this;
  }

  maskText(text: string): string {
    this.pattern ??= patternFor(this.texts);
    return text
      .replace(PRIVATE_KEY, (body) => body.replace(/^([-+ ]?).+/gm, `$1${PLACEHOLDER}`))
      .replace(this.pattern, PLACEHOLDER)
      .replace(URL_PASSWORD, PLACEHOLDER);
  }

  /** A copy with every text masked, keys included. A text that is a unified diff is masked as one. */
  mask(value: Value): Value {
    if (typeof value === 'string') return /^@@ -\d/m.test(value) ? this.maskDiff(value) : this.maskText(value);
    if (typeof value === 'number' || typeof value === 'bigint') return this.texts.has(str(value)) ? PLACEHOLDER : value;
    if (value instanceof Uint8Array) return this.mask(Buffer.from(value).toString());
    if (!(value instanceof Dict)) return sequenceItems(value)?.map((item) => this.mask(item)) ?? value;
    const masked = new Dict();
    for (const [key, item] of value) {
      let shown = this.mask(key);
      while (masked.has(shown)) shown = `${str(shown)}*`;
      masked.set(shown, this.mask(item));
    }
    // The value that a secret replaces was one too.
    for (const [old, next] of REPLACEMENTS) {
      if (masked.has(old) && textAt(masked, next)?.includes(PLACEHOLDER))
        masked.set(old, maskSecrets(masked.get(old) ?? null));
    }
    return masked;
  }

  /**
   * A secret that is being replaced has left the pillar. So a removed line is also masked from where an added line
   * that starts alike has a secret, and any line from where it sets something like a password.
   */
  maskDiff(diff: string): string {
    const hunks = this.maskText(diff).split(/^(?=@@ -\d)/m);
    const leads = [...new Set([...hunks.join('').matchAll(/^\+(.*?)\*{10}/gm)].map(([, lead]) => `-${lead}`))];
    const maskHunk = (hunk: string): string => {
      const hasBareSecret = /^\+\s*\*{10}/m.test(hunk);
      const maskLine = (line: string): string => {
        const lead = leads.find((start) => line.startsWith(start) && (hasBareSecret || start.slice(1).trim()));
        if (lead !== undefined) return lead + PLACEHOLDER;
        // Salt runs a last line that has no end into the line that replaces it.
        const joint = line.lastIndexOf('+', line.lastIndexOf(PLACEHOLDER));
        if (line.startsWith('-') && joint > 0) return `-${PLACEHOLDER}${line.slice(joint)}`;
        return line.includes(PLACEHOLDER) ? line : line.replace(SECRET_SETTING, `$1${PLACEHOLDER}`);
      };
      return hunk.replace(/^[-+ ].+/gm, maskLine);
    };
    return hunks.map((hunk) => (hunk.startsWith('@@') ? maskHunk(hunk) : hunk)).join('');
  }

  private collect(value: Value, path: string, standing: Standing): void {
    if (value instanceof Dict) {
      for (const [key, item] of value) {
        const inner = path ? `${path}:${str(key)}` : str(key);
        const isDeclared = standing === 'declared' || this.paths.some((glob) => fnmatch(inner, glob));
        this.collect(item, inner, isDeclared ? 'declared' : standingOf(inner, str(key), item, standing));
      }
    } else if (typeof value === 'string') {
      // As in `vault: {role: vault}`.
      const namesItself = path.startsWith(`${value}:`);
      const isPlain = FILE_PATH.test(value) || (namesItself && !SURELY_SECRET.test(path));
      const isSecret = standing === 'declared' || (standing === 'suspected' && !isPlain);
      if (isSecret || !HARMLESS.some((shape) => shape.test(value.trim()))) this.remember(value);
    } else if (value instanceof Uint8Array) this.remember(Buffer.from(value).toString());
    else if (typeof value === 'number' || typeof value === 'bigint') {
      if (standing !== 'open' && str(value).length >= SHORTEST_LINE) this.remember(str(value));
    } else for (const item of sequenceItems(value) ?? []) this.collect(item, path, standing);
  }

  /** A diff or an indent breaks a text up, so each line counts alone. Templates also quote and encode. */
  private remember(secret: string): void {
    const lines = secret.trim().split(/\s*\n\s*/);
    const forms = lines.length > 1 ? lines.filter((line) => line.length >= SHORTEST_LINE) : lines;
    for (const form of [...forms, ...encodingsOf(secret)]) if (/[\p{L}\d]|.{4}/u.test(form)) this.texts.add(form);
    this.pattern = undefined;
  }
}

function standingOf(path: string, key: string, value: Value, above: Standing): Standing {
  // A mapping under `salt` holds Salt's own settings.
  if (value instanceof Dict) return namesSecret(key) && key !== 'salt' ? 'suspected' : above;
  // In `passwords: {app_user: letmein}`, the key only says whose it is.
  if (SETTING_KEY.test(key) && !SURELY_SECRET.test(path)) return 'open';
  return namesSecret(key) ? 'suspected' : above;
}

function encodingsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  const quoted = [
    json,
    json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
    secret.replaceAll("'", "''"),
    secret.replaceAll("'", `'"'"'`),
    encodeURIComponent(bytes.toString()),
    bytes.toString('base64'),
  ];
  return quoted.filter((form) => form.length >= SHORT && !form.includes('\n'));
}

/** A pattern may not be of any length, so a long secret is found piece by piece. */
const PIECE = /.{1,512}/gs;

function patternFor(texts: ReadonlySet<string>): RegExp {
  const choices = [...texts]
    .flatMap((text) => text.match(PIECE) ?? [])
    .sort((a, b) => b.length - a.length)
    .map((text) => {
      const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return text.length < SHORT ? `(?<![A-Za-z\\d])${literal}(?![A-Za-z\\d])` : literal;
    });
  return new RegExp(choices.join('|') || '(?!)', 'g');
}
