import { readFileSync } from 'node:fs';
import { hashFile } from '@brine/fileserver';
import { CommandError, InvocationError, param } from '@brine/plugin';
import { str, Tuple, truthy } from '@brine/values';
import { describeDifference, HIDDEN_DIFF, holds, isLenient, isSignificant } from '../content.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { isFile } from '../paths.ts';
import { chooseSource, type Digest, fetchSource, redactUrl, resolveSourceHash } from '../source/index.ts';
import { sigBackendParam, signatureCheck, signerParams } from '../source/signature.ts';
import { describeHashTypes, findHash, HASH_TYPES } from '../source/source-hash.ts';
import { leniencyParams } from '../states/managed-params.ts';

const formParams = { path: pathParam, form: param.text('sha256') };

const getDiff = defineFileFunction({
  name: 'file.get_diff',
  doc: 'A unified diff of two paths or URLs. With an `ignore_*` argument it follows a flag for whether the difference matters.',
  params: {
    file1: param.text(),
    file2: param.text(),
    saltenv: param.text('base'),
    show_filenames: param.flag(true),
    show_changes: param.flag(true),
    template: param.flag(false),
    source_hash_file1: param.text(null),
    source_hash_file2: param.text(null),
    ...leniencyParams,
  },
  run(context, args) {
    const { saltenv } = args;
    const fetch = (source: string, hash: string | null): string => {
      const digest = hash ? resolveSourceHash(context, hash, { saltenv, source }) : undefined;
      const path = fetchSource(context, source, { saltenv, digest });
      if (!path) throw new CommandError(`File ${redactUrl(source)} not found`);
      return path;
    };
    const [first, second] = [fetch(args.file1, args.source_hash_file1), fetch(args.file2, args.source_hash_file2)];
    const names = args.show_filenames ? [first, second] : [];
    const diff = holds(first, { path: second }) ? '' : describeDifference({ path: first }, { path: second }, ...names);
    if (diff && args.template && truthy(context.call('config.option', ['obfuscate_templates'])))
      return '<Obfuscated Template>';
    if (diff && !args.show_changes) return HIDDEN_DIFF;
    return isLenient(args) ? new Tuple([isSignificant(diff, args), diff]) : diff;
  },
});

export const hashFunctions = [
  getDiff,
  defineFileFunction({
    name: 'file.get_hash',
    doc: 'The digest of a file, in hex.',
    // The size of each read is only a matter of tuning.
    params: { ...formParams, chunk_size: param.integer(65536) },
    run: (_, { path, form }) => hashFile(path, form),
  }),
  defineFileFunction({
    name: 'file.get_sum',
    doc: 'The digest of a file in hex, or the words "File not found".',
    params: formParams,
    run: (_, { path, form }) => (isFile(path) ? hashFile(path, form) : 'File not found'),
  }),
  defineFileFunction({
    name: 'file.check_hash',
    doc: 'Whether a file has a digest, which is given bare or as `type=digest` or `type:digest`.',
    params: { path: pathParam, file_hash: param.value() },
    run(_, { path, file_hash }) {
      if (typeof file_hash !== 'string') throw new InvocationError('hash must be a string');
      const [, type = HASH_TYPES.get(file_hash.length), sum = file_hash] = /^(.*?)[:=](.*)$/s.exec(file_hash) ?? [];
      if (type) return hashFile(path, type) === sum;
      const problem = `Hash ${file_hash} (length: ${file_hash.length}) could not be matched to a supported hash type.`;
      throw new InvocationError(`${problem} The supported hash types and lengths are: ${describeHashTypes()}`);
    },
  }),
  defineFileFunction({
    name: 'file.extract_hash',
    doc: 'Finds the hash of a file in a file of hashes: by `source_hash_name`, `file_name` or `source`, or else the first one.',
    params: {
      hash_fn: param.text(),
      hash_type: param.text('sha256'),
      file_name: param.text(''),
      source: param.text(''),
      source_hash_name: param.text(null),
    },
    run(_, { hash_fn, hash_type, file_name, source, source_hash_name }) {
      const onlyType = [...HASH_TYPES.values()].find((type) => type === hash_type);
      const digest = findHash(
        readFileSync(hash_fn, 'utf8'),
        { destination: file_name, source, sourceHashName: source_hash_name },
        onlyType,
      );
      return digest ? { hsum: digest.sum, hash_type: digest.type } : null;
    },
  }),
  defineFileFunction({
    name: 'file.get_source_sum',
    doc: 'The hash type and digest that a `source_hash` argument stands for.',
    params: {
      file_name: param.text(''),
      source: param.text(''),
      source_hash: param.value(null),
      source_hash_name: param.text(null),
      saltenv: param.text('base'),
      verify_ssl: param.flag(true),
      source_hash_sig: param.value(null),
      ...signerParams,
      sig_backend: sigBackendParam,
    },
    run(context, args) {
      const { source, saltenv, file_name: destination, source_hash_name: sourceHashName, verify_ssl: verifySsl } = args;
      const hashSignature = signatureCheck(args.source_hash_sig, args);
      const given = str(args.source_hash);
      const { type, sum }: Digest = resolveSourceHash(context, given, {
        source,
        saltenv,
        destination,
        sourceHashName,
        verifySsl,
        hashSignature,
      });
      return /^\w+\s*=/.test(given) ? { hash_type: type, hsum: sum } : { hsum: sum, hash_type: type };
    },
  }),
  defineFileFunction({
    name: 'file.source_list',
    doc: 'The first source of a list that exists, with its hash.',
    params: { source: param.value(), source_hash: param.value(), saltenv: param.text() },
    run(context, args) {
      const { source, sourceHash } = chooseSource(context, args.source, args.source_hash, args);
      return new Tuple([source, sourceHash]);
    },
  }),
];
