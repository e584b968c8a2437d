import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, generateKeyPair } from '@brine/crypto';
import { InvocationError, param } from '@brine/plugin';
import { isCluster, isValidMinionId, KEY_BITS, loadIdentity, writeKeySignature } from '@brine/store';
import { Dict, numberAt, repr, textAt } from '@brine/values';
import { defineRunner } from '../context.ts';
import { changeSelected, keyStoreOf } from './key.ts';
import { confined } from './paths.ts';

function checkSize(bits: number): number {
  if (bits >= KEY_BITS.least && bits <= KEY_BITS.most) return bits;
  throw new InvocationError(`keysize must be from ${KEY_BITS.least} to ${KEY_BITS.most}, not ${bits}`);
}

const keysize = param.integer(KEY_BITS.least);

const gen = defineRunner({
  name: 'key.gen',
  doc: 'Makes a key pair and returns it. Nothing is stored, and as in Salt `id_` has no effect.',
  params: { id_: param.text(null), keysize },
  run(_, args) {
    const { privatePem, publicPem } = generateKeyPair(checkSize(args.keysize));
    return { priv: privatePem, pub: publicPem };
  },
});

const genAccept = defineRunner({
  name: 'key.gen_accept',
  doc: 'Makes a key pair for a minion, accepts the public half and returns both. A known id is left alone unless `force` is set.',
  params: { id_: param.text(), keysize, force: param.flag(false) },
  run(context, { id_: id, force, ...size }) {
    if (!isValidMinionId(id)) throw new InvocationError(`${repr(id)} is not a valid minion id`);
    const store = keyStoreOf(context);
    const known = (['accepted', 'pending', 'rejected'] as const).filter((state) => store.read(state, id) !== undefined);
    if (known.length > 0 && !force) return {};
    const pair = gen.call(context, size);
    // The holder of the old key is shut out as by any other deletion.
    changeSelected(context, 'delete', new Map(known.map((state) => [state, [id]])));
    // Another master may have met the id meanwhile.
    if (isCluster(context.opts)) return context.ask('cluster.add_key', [id, pair.pub]) === true ? pair : {};
    store.write('accepted', id, pair.pub);
    return pair;
  },
});

const genKeys = defineRunner({
  name: 'key.gen_keys',
  doc: 'Writes `keyname.pem` and `keyname.pub` to a folder within `pki_dir`, and gives the fingerprint. A pair that exists is kept.',
  params: {
    keydir: param.text(null),
    keyname: param.text(null),
    keysize: param.integer(null),
    user: param.unsupported(null, "the files belong to the master's user"),
  },
  run(context, args) {
    const { pkiDir } = keyStoreOf(context);
    const name = args.keyname ?? 'minion';
    if (!isValidMinionId(name)) throw new InvocationError(`keyname '${name}' must not contain path separators`);
    const folder = confined(pkiDir, args.keydir ?? '.');
    if (!folder) throw new InvocationError(`keydir '${args.keydir}' is outside the master pki_dir`);
    const bits = checkSize(args.keysize ?? numberAt(context.opts, 'keysize') ?? KEY_BITS.least);
    return fingerprint(loadIdentity(folder, name, bits).publicPem);
  },
});

const genSignature = defineRunner({
  name: 'key.gen_signature',
  doc: "Signs the key in the file `pub` with that in `priv`, and writes the signature to the folder `signature_path`. All lie within `pki_dir`; an empty one means the master's own. Gives False if a signature is there already.",
  params: {
    priv: param.text(null),
    pub: param.text(null),
    signature_path: param.text(null),
    auto_create: param.flag(false),
    keysize: param.integer(null),
  },
  run(context, args) {
    const [priv, pub, folder] = (['priv', 'pub', 'signature_path'] as const).map((name) => {
      const path = args[name] ? confined(keyStoreOf(context).pkiDir, args[name]) : undefined;
      if (args[name] && !path) throw new InvocationError(`${name} '${args[name]}' is outside the master pki_dir`);
      return path;
    });
    const bits = args.keysize ? checkSize(args.keysize) : undefined;
    return writeKeySignature(context.opts, { priv, pub, folder, autoCreate: args.auto_create, bits }).isWritten;
  },
});

const masterKey = defineRunner({
  name: 'key.master_key_str',
  doc: "Gives the master's public key.",
  params: {},
  run(context) {
    const name = `${textAt(context.opts, 'id')?.replace(/_master$/, '')}.pub`;
    return { local: new Dict([[name, readFileSync(join(keyStoreOf(context).pkiDir, 'master.pub'), 'utf8')]]) };
  },
});

export const keyPairFunctions = [gen, genAccept, genKeys, genSignature, masterKey];
