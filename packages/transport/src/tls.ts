import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isIP, type Server, type Socket, type TcpNetConnectOpts } from 'node:net';
import { join } from 'node:path';
import type { SecureContextOptions, TLSSocket } from 'node:tls';
import { errorCode, errorMessage, systemCaBundle, UserError } from '@brine/host';
import { Dict, listAt, str, textAt, textsAt, type Value } from '@brine/values';
import { HANDSHAKE_MS } from './connection.ts';

/** Salt's `ssl` option, which `config` has checked. */
export type TlsSettings = Dict;

// Loaded on first use: it costs every process time and memory, and few fleets need it.
const tls = (): typeof import('node:tls') => createRequire(process.execPath)('node:tls');

/** The files are read for each connection, so that a renewed certificate needs no restart. */
export function connectSecurely(to: TcpNetConnectOpts & { host: string }, ssl: TlsSettings, isOwn: boolean): Socket {
  const verifies = ssl.get('cert_reqs') !== 'CERT_NONE';
  const context = contextOptions(ssl);
  const systemBundle = verifies && !context.ca ? systemCaBundle() : undefined;
  if (systemBundle) context.ca = read('ca_certs', systemBundle);
  const socket: TLSSocket = tls().connect({
    ...to,
    secureContext: checked(() => tls().createSecureContext(context)),
    servername: isIP(to.host) ? undefined : to.host,
    rejectUnauthorized: verifies,
    checkServerIdentity(host, certificate) {
      // A command on the master's host dials loopback, which the master's certificate need not name.
      if (isOwn && context.cert && new X509Certificate(context.cert as string).raw.equals(certificate.raw)) return;
      const mismatch = tls().checkServerIdentity(host, certificate);
      // Salt looks for the address that it resolved, so certificates made for Salt may name nothing else.
      const namesAddress = () =>
        socket.remoteAddress && new X509Certificate(certificate.raw).checkIP(socket.remoteAddress);
      return mismatch && !namesAddress() ? mismatch : undefined;
    },
  });
  return socket;
}

export function createSecureServer(
  ssl: TlsSettings,
  accept: (socket: Socket) => void,
  refuse: (socket: Socket, reason: string) => void,
): Server {
  const wanted = textAt(ssl, 'cert_reqs') ?? 'CERT_REQUIRED';
  // A client's certificate is judged below, where the reason and the address are still known.
  const options = { requestCert: wanted !== 'CERT_NONE', rejectUnauthorized: false, handshakeTimeout: HANDSHAKE_MS };
  const server = checked(() => tls().createServer({ ...contextOptions(ssl), ...options }));
  server.on('secureConnection', (socket: TLSSocket) => {
    const fault = certificateFault(socket, wanted);
    if (!fault) return accept(socket);
    refuse(socket, fault);
    socket.on('error', () => {}).destroy();
  });
  return server.on('tlsClientError', (error, socket) => {
    // A port check by a load balancer hangs up without a word.
    if (errorCode(error) !== 'ECONNRESET') refuse(socket, describeTlsFault(error) ?? error.message);
    socket.destroy();
  });
}

/** `authorized` alone is not enough: it is true for a resumed session that never showed a certificate. */
function certificateFault(socket: TLSSocket, wanted: string): string | undefined {
  if (!socket.getPeerCertificate()?.raw) return wanted === 'CERT_REQUIRED' ? 'it has no client certificate' : undefined;
  return socket.authorized ? undefined : `its certificate is not trusted (${socket.authorizationError})`;
}

/** OpenSSL's own messages are lines of codes. */
export function describeTlsFault(error: Error | undefined): string | undefined {
  const reason = /:SSL routines:[^:]*:([^:]+)/.exec(error?.message ?? '')?.[1];
  if (/wrong version number|packet length too long|http request/.test(reason ?? '')) {
    return "the peer does not use TLS, and this side has 'transport: tcp' with 'ssl'";
  }
  return reason && `TLS failed: ${reason}`;
}

const VERSIONS: Readonly<Record<string, SecureContextOptions>> = { PROTOCOL_TLSv1_2: { maxVersion: 'TLSv1.2' } };

function contextOptions(ssl: TlsSettings): SecureContextOptions {
  const certfile = textAt(ssl, 'certfile');
  const trusted = trustedPem(ssl);
  const blocks = (label: string) =>
    trusted?.match(new RegExp(`-----BEGIN ${label}-----[^-]+-----END ${label}-----`, 'g'));
  const checksRevocation = textsAt(ssl, 'verify_flags').some((flag) => /CRL/i.test(flag));
  const [ca, crl] = [blocks('CERTIFICATE'), checksRevocation ? blocks('X509 CRL') : undefined];
  // Without one, Node would fall back on the public authorities.
  if (trusted !== undefined && !ca) throw new UserError("The option 'ssl' names no PEM certificate to trust");
  if (checksRevocation && !crl) throw new UserError("The option 'ssl' asks for a CRL check, but names no PEM CRL");
  return {
    cert: certfile && read('certfile', certfile),
    key: certfile && read('keyfile', textAt(ssl, 'keyfile') ?? certfile),
    ca: ca ?? undefined,
    crl: crl ?? undefined,
    ciphers: textAt(ssl, 'ciphers'),
    minVersion: 'TLSv1.2',
    ...VERSIONS[textAt(ssl, 'ssl_version') ?? ''],
  };
}

function trustedPem(ssl: TlsSettings): string | undefined {
  const caCerts = textAt(ssl, 'ca_certs');
  const locations = (listAt(ssl, 'verify_locations') ?? []).flatMap((location): [Value, Value][] =>
    location instanceof Dict ? [...location] : [['cafile', location]],
  );
  if (caCerts === undefined && locations.length === 0) return undefined;
  const texts = locations.flatMap(([kind, place]) => {
    const [name, path] = [str(kind).toLowerCase(), str(place)];
    if (name === 'cadata') return path;
    return (name === 'capath' ? hashedFiles(path) : [path]).map((file) => read('verify_locations', file));
  });
  return [...(caCerts === undefined ? [] : [read('ca_certs', caCerts)]), ...texts].join('\n');
}

/** OpenSSL looks only at the names that `openssl rehash` gives. */
function hashedFiles(folder: string): string[] {
  const names = attempt('verify_locations', folder, () => readdirSync(folder));
  return names.filter((name) => /^[\da-f]{8}\.r?\d+$/.test(name)).map((name) => join(folder, name));
}

function read(key: string, path: string): string {
  return attempt(key, path, () => readFileSync(path, 'latin1'));
}

function attempt<T>(key: string, path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new UserError(`Cannot read ${path}, the ${key} of the option 'ssl' (${errorCode(error)})`);
  }
}

function checked<T>(create: () => T): T {
  try {
    return create();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = (error as { reason?: string }).reason ?? errorMessage(error);
    throw new UserError(`The certfile, keyfile or ciphers of the option 'ssl' cannot be used: ${reason}`);
  }
}
