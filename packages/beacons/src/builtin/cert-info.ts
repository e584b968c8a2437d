import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { errorMessage, runProgram, which } from '@brine/host';
import { Dict, dict, type Fields, int, listAt, numberAt, str, type Value } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';
import { must, strayKeys } from '../entry.ts';

const DEFAULT_NOTIFY_DAYS = 45;
const DAY_MS = 86_400_000;

/** OpenSSL prints an extension's long name, and Salt gives the short one. */
const SHORT_NAMES: Readonly<Record<string, string>> = {
  'Subject Key Identifier': 'subjectKeyIdentifier',
  'Authority Key Identifier': 'authorityKeyIdentifier',
  'Basic Constraints': 'basicConstraints',
  'Subject Alternative Name': 'subjectAltName',
  'Issuer Alternative Name': 'issuerAltName',
  'Key Usage': 'keyUsage',
  'Extended Key Usage': 'extendedKeyUsage',
  'Authority Information Access': 'authorityInfoAccess',
  'CRL Distribution Points': 'crlDistributionPoints',
  'Certificate Policies': 'certificatePolicies',
  'Name Constraints': 'nameConstraints',
  'CT Precertificate SCTs': 'ct_precert_scts',
  'Netscape Comment': 'nsComment',
  'Netscape Cert Type': 'nsCertType',
  'TLS Feature': 'tlsfeature',
};

/** Node gives neither the extensions nor the signature's algorithm. */
function printed(openssl: string, certificate: X509Certificate): string {
  const body = ['-text', '-certopt', 'no_header,no_validity,no_subject,no_issuer,no_pubkey,no_sigdump,no_aux'];
  const names = ['-subject', '-issuer', '-nameopt', 'sep_multiline,sname,utf8,esc_ctrl'];
  const result = runProgram(openssl, ['x509', '-noout', ...body, ...names], { input: certificate.toString() });
  if (result.status !== 0) throw new Error(result.stderr.trim());
  return result.stdout;
}

function nameFields(text: string, label: string): Fields {
  const block = new RegExp(`^${label}= *\\n((?: {4}.*\\n)*)`, 'm').exec(text)?.[1] ?? '';
  const parts = [...block.matchAll(/^ {4}([^=]+)=(.*)$/gm)].map(([, key = '', value = '']) => [key, value] as const);
  return { [label]: parts.map(([key, value]) => `${key}="${value}"`).join(','), [`${label}_dict`]: new Dict(parts) };
}

function timeFields(label: string, time: string): Fields {
  const text = `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')}Z`;
  return { [`${label}_raw`]: text.replace(/[-: ]/g, ''), [label]: text };
}

function extensionsIn(text: string): Fields[] {
  const blocks = text.matchAll(/^ {12}(?:X509v3 )?(\S.*): (?:critical)?\n((?:(?: {16}.*)?\n)*)/gm);
  return [...blocks].map(([, name = '', data = '']) => ({
    ext_name: SHORT_NAMES[name] ?? name,
    ext_data: data.replace(/^ {16}/gm, '').trim(),
  }));
}

function describe(openssl: string, path: string, certificate: X509Certificate): Dict {
  const { validFrom, validTo, serialNumber } = certificate;
  const text = printed(openssl, certificate);
  const serial = BigInt(`0x${serialNumber.replace('-', '')}`);
  return dict({
    cert_path: path,
    ...nameFields(text, 'issuer'),
    ...timeFields('notAfter', validTo),
    ...timeFields('notBefore', validFrom),
    serial_number: int(serialNumber.startsWith('-') ? -serial : serial),
    signature_algorithm: /Signature Algorithm: (\S+)/.exec(text)?.[1],
    ...nameFields(text, 'subject'),
    version: Number(/Version: (\d+)/.exec(text)?.[1] ?? 1) - 1,
    extensions: extensionsIn(text),
    has_expired: Date.parse(validTo) < Date.now(),
  });
}

/** Each item of `files` is a path, or a path with settings of its own. */
function filesOf(settings: Dict): [path: Value, own: Value][] {
  return (listAt(settings, 'files') ?? []).flatMap((item) => (item instanceof Dict ? [...item] : [[item, null]]));
}

export const certInfo: WorkerBeacon = {
  fault(settings) {
    if (!settings.has('files')) return must('cert_info', 'contain files option');
    if (!listAt(settings, 'files')) return must('cert_info', 'give files as a list');
    const isOdd = (each: Value): boolean =>
      each instanceof Dict && each.has('notify_days') && numberAt(each, 'notify_days') === undefined;
    const all = [settings, ...filesOf(settings).map(([, own]) => own)];
    return all.some(isOdd) ? must('cert_info', 'give notify_days as a number') : undefined;
  },
  warnings: (settings) => [
    ...strayKeys(settings, 'files', 'notify_days'),
    ...filesOf(settings).flatMap(([, own]) => strayKeys(own, 'notify_days')),
  ],
  poll({ log }, { settings }) {
    const openssl = which('openssl');
    if (!openssl) throw new Error('openssl is not installed');
    const certificates = filesOf(settings).flatMap(([path, own]) => {
      const ownDays = own instanceof Dict ? numberAt(own, 'notify_days') : undefined;
      const days = ownDays ?? numberAt(settings, 'notify_days') ?? DEFAULT_NOTIFY_DAYS;
      try {
        const certificate = new X509Certificate(readFileSync(str(path)));
        const daysLeft = Math.floor((Date.parse(certificate.validTo) - Date.now()) / DAY_MS);
        return days < 0 || daysLeft <= days ? [describe(openssl, str(path), certificate)] : [];
      } catch (error) {
        log.error(`Unable to load certificate ${str(path)} (${errorMessage(error)})`);
        return [];
      }
    });
    return certificates.length > 0 ? [dict({ certificates })] : [];
  },
};
