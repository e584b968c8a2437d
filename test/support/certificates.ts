import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'];

/** A certificate authority in a folder of its own. */
export class Authority {
  readonly folder: string;
  readonly cert: string;

  constructor(folder: string) {
    [this.folder, this.cert] = [folder, join(folder, 'ca.crt')];
    mkdirSync(folder, { recursive: true });
    const subject = ['-subj', `/CN=${folder.split('/').at(-1)}`, '-addext', 'keyUsage=critical,keyCertSign,cRLSign'];
    this.openssl('req', '-x509', ...NEW_KEY, ...subject, '-keyout', 'ca.key', '-out', this.cert);
  }

  /** Gives Salt's `ssl` option, for mutual TLS under this authority. */
  issue(name: string, altNames = 'IP:127.0.0.1,IP:::1') {
    const [certfile, keyfile] = [join(this.folder, `${name}.crt`), join(this.folder, `${name}.key`)];
    const extensions = ['-addext', `subjectAltName=${altNames}`, '-addext', 'basicConstraints=CA:FALSE'];
    const signed = ['-x509', '-CA', this.cert, '-CAkey', 'ca.key', '-subj', `/CN=${name}`, ...extensions];
    this.openssl('req', ...signed, ...NEW_KEY, '-keyout', keyfile, '-out', certfile);
    return { certfile, keyfile, ca_certs: this.cert, cert_reqs: 'CERT_REQUIRED' };
  }

  /** Gives the path of the revocation list. */
  revoke(certfile: string) {
    writeFileSync(join(this.folder, 'index'), '');
    writeFileSync(join(this.folder, 'ca.conf'), '[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n');
    const ca = ['ca', '-config', 'ca.conf', '-cert', this.cert, '-keyfile', 'ca.key'];
    this.openssl(...ca, '-revoke', certfile);
    this.openssl(...ca, '-gencrl', '-crldays', '2', '-out', 'ca.crl');
    return join(this.folder, 'ca.crl');
  }

  openssl(...args: string[]) {
    execFileSync('openssl', args, { cwd: this.folder, stdio: 'pipe' });
  }
}
