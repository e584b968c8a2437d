import { Dict, didYouMean, repr, str, type Value } from '@brine/values';
import { words } from './options.ts';

const TEXT_KEYS = ['certfile', 'keyfile', 'ca_certs', 'ciphers'];
const CHOICES = new Map([
  ['cert_reqs', words('CERT_REQUIRED CERT_OPTIONAL CERT_NONE')],
  ['ssl_version', words('PROTOCOL_TLS PROTOCOL_TLS_CLIENT PROTOCOL_TLS_SERVER PROTOCOL_SSLv23 PROTOCOL_TLSv1_2')],
]);
const FLAGS = words('VERIFY_DEFAULT VERIFY_X509_TRUSTED_FIRST VERIFY_CRL_CHECK_LEAF VERIFY_CRL_CHECK_CHAIN');
const KEYS = [...TEXT_KEYS, ...CHOICES.keys(), 'verify_locations', 'verify_flags'];

/** Salt's `ssl` option as a mapping, or null for no TLS. `fail` gets the rest of a sentence that names the option. */
export function checkSsl(
  given: Value,
  { isMaster, isTcp }: { isMaster: boolean; isTcp: boolean },
  fail: (problem: string) => never,
): Dict | null {
  if (given === false) return null;
  if (given !== true && !(given instanceof Dict)) return fail('must be a mapping, True or False');
  if (!isTcp) fail("needs 'transport: tcp': ZeroMQ has no TLS");
  const ssl = new Dict(given === true ? [] : [...given].filter(([, value]) => value !== null));
  for (const [key, value] of ssl) {
    const problem = problemWith(str(key), value);
    if (problem) fail(problem);
  }
  if (!ssl.has('certfile') && (isMaster || ssl.has('keyfile'))) fail('must have a certfile');
  if (
    isMaster &&
    ssl.get('cert_reqs') !== 'CERT_NONE' &&
    !ssl.has('ca_certs') &&
    !hasItems(ssl.get('verify_locations'))
  ) {
    fail("must have ca_certs to check minions' certificates with, or else 'cert_reqs: CERT_NONE'");
  }
  return ssl;
}

function hasItems(value: Value | undefined): boolean {
  return Array.isArray(value) && value.length > 0;
}

function problemWith(key: string, value: Value): string | undefined {
  if (!KEYS.includes(key)) return `cannot have ${repr(key)}.${didYouMean(key, KEYS) || ` It takes ${KEYS.join(', ')}`}`;
  if (TEXT_KEYS.includes(key)) return typeof value === 'string' && value ? undefined : `must have text as its ${key}`;
  const choices = CHOICES.get(key);
  if (choices) return choices.includes(str(value)) ? undefined : unsupported(key, value, choices);
  if (!Array.isArray(value)) return `must have a list as its ${key}`;
  if (key === 'verify_locations') {
    return value.every(isLocation) ? undefined : 'must have paths, or cafile, capath or cadata, in verify_locations';
  }
  const other = value.find((flag) => !FLAGS.includes(str(flag).toUpperCase()));
  return other === undefined ? undefined : unsupported(key, other, FLAGS);
}

function unsupported(key: string, value: Value, choices: readonly string[]): string {
  return `cannot have ${repr(value).slice(0, 80)} as its ${key}: Brine supports ${choices.join(', ')}`;
}

function isLocation(location: Value): boolean {
  if (!(location instanceof Dict)) return typeof location === 'string';
  const isKnown = ([kind, place]: readonly Value[]) =>
    /^ca(file|path|data)$/i.test(str(kind ?? '')) && typeof place === 'string';
  return location.size > 0 && [...location].every(isKnown);
}
