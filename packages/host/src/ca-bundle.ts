import { existsSync } from 'node:fs';

const SYSTEM_CA_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/certs/ca-bundle.crt',
  '/var/lib/ca-certificates/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The file of the authorities that this host trusts. Node has a list of its own, which lacks the operator's. */
export function systemCaBundle(): string | undefined {
  return SYSTEM_CA_BUNDLES.find((path) => existsSync(path));
}
