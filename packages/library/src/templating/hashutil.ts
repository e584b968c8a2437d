import { readFileSync, writeFileSync } from 'node:fs';
import { statIfExists } from '@brine/host';
import { CommandError, defineFunction, InvocationError, param } from '@brine/plugin';
import { decodeBase64, hexDigest, hmac, sameSignature } from '@brine/render';
import { type Bytes, toBytes } from '@brine/values';
import { dataParam } from './params.ts';

type Data = string | Bytes;

const CHECKSUMS = ['md5', 'sha256', 'sha512'];

function checksumOf(data: Data, checksum: string): string {
  if (!CHECKSUMS.includes(checksum)) throw new CommandError(`Hash func '${checksum}' is not supported.`);
  return hexDigest(checksum, data);
}

function readExisting(path: string): Buffer {
  if (!statIfExists(path)?.isFile()) throw new CommandError(`File path '${path}' not found.`);
  return readFileSync(path);
}

function base64Lines(data: Data): string {
  return toBytes(data)
    .toString('base64')
    .replace(/.{1,76}/g, '$&\n');
}

function transform(name: string, doc: string, apply: (data: Data) => Data) {
  return defineFunction({
    name: `hashutil.${name}`,
    doc,
    params: { instr: dataParam() },
    run: (_, { instr }) => apply(instr),
  });
}

const DECODE_DOC = 'Decodes Base64. The result is text if it is valid UTF-8, and otherwise bytes.';
const signed = { string: dataParam(), shared_secret: dataParam() };

export const hashutilFunctions = [
  ...CHECKSUMS.map((name) =>
    transform(`${name}_digest`, `Gives the ${name} digest in hex.`, (data) => hexDigest(name, data)),
  ),
  transform('base64_b64encode', 'Encodes as Base64, on one line.', (data) => toBytes(data).toString('base64')),
  transform('base64_encodestring', 'Encodes as Base64, in lines of 76 characters.', base64Lines),
  transform('base64_b64decode', DECODE_DOC, decodeBase64),
  transform('base64_decodestring', DECODE_DOC, decodeBase64),
  defineFunction({
    name: 'hashutil.digest',
    doc: 'Gives the `md5`, `sha256` or `sha512` digest of a string, in hex.',
    params: { instr: dataParam(), checksum: param.text('md5') },
    run: (_, { instr, checksum }) => checksumOf(instr, checksum),
  }),
  defineFunction({
    name: 'hashutil.digest_file',
    doc: 'Gives the `md5`, `sha256` or `sha512` digest of a file, in hex.',
    params: { infile: param.text(), checksum: param.text('md5') },
    run: (_, { infile, checksum }) => checksumOf(readExisting(infile), checksum),
  }),
  defineFunction({
    name: 'hashutil.base64_encodefile',
    doc: 'Encodes a file as Base64, in lines of 76 characters.',
    params: { fname: param.text() },
    run: (_, { fname }) => base64Lines(readExisting(fname)),
  }),
  defineFunction({
    name: 'hashutil.base64_decodefile',
    doc: 'Decodes Base64 into a file.',
    params: { instr: dataParam(), outfile: param.text() },
    run(_, { instr, outfile }) {
      writeFileSync(outfile, decodeBase64(instr));
      return true;
    },
  }),
  defineFunction({
    name: 'hashutil.hmac_compute',
    doc: 'Gives the HMAC-SHA256 of a string, in hex.',
    params: signed,
    run: (_, args) => hmac('sha256', args.shared_secret, args.string, 'hex'),
  }),
  defineFunction({
    name: 'hashutil.hmac_signature',
    doc: 'Tells whether `challenge_hmac` is the HMAC-SHA256 of a string, in Base64.',
    params: { ...signed, challenge_hmac: dataParam() },
    run: (_, args) => sameSignature(hmac('sha256', args.shared_secret, args.string, 'base64'), args.challenge_hmac),
  }),
  defineFunction({
    name: 'hashutil.github_signature',
    doc: "Checks a GitHub webhook's signature, which is written as `sha256=HEX`.",
    params: { ...signed, challenge_hmac: param.text() },
    run(_, args) {
      const [algorithm = '', signature, extra] = args.challenge_hmac.split('=');
      if (signature === undefined || extra !== undefined)
        throw new InvocationError('The signature must be written as ALGORITHM=HEX');
      return sameSignature(hmac(algorithm, args.shared_secret, args.string, 'hex'), signature);
    },
  }),
];
