import { hashFile } from '@brine/fileserver';
import { failed, param, succeeded } from '@brine/plugin';
import { decodeBase64, hexDigest } from '@brine/render';
import { str, toBytes, traverse } from '@brine/values';
import { defineFileState, pathParam } from '../define.ts';
import { fileChange } from '../foresight.ts';
import { isFile } from '../paths.ts';
import { rewriteFile } from '../write.ts';

export const decode = defineFileState({
  name: 'file.decode',
  doc: 'Keeps a file that holds the bytes of a base64 text, which is given or found in pillar.',
  params: {
    name: pathParam,
    encoded_data: param.text(null),
    contents_pillar: param.text(null),
    encoding_type: param.unsupported('base64', 'Salt too knows no other encoding'),
    checksum: param.text('md5'),
  },
  plan(context, { name, encoded_data, contents_pillar, checksum }) {
    if (encoded_data && contents_pillar)
      return failed("Specify only one 'encoded_data' or 'contents_pillar' argument.");
    if (!encoded_data && !contents_pillar)
      return failed("Specify either the 'encoded_data' or 'contents_pillar' argument.");
    const text = encoded_data || traverse(context.pillar, contents_pillar);
    if (text === undefined || text === null) return failed('Pillar data not found.');
    const content = toBytes(decodeBase64(str(text)));
    const old = isFile(name) ? hashFile(name, checksum) : null;
    const changes = { old, new: hexDigest(checksum, content) };
    if (old === changes.new) return succeeded('File is in the correct state.');
    return {
      comment: 'File is set to be updated.',
      changes: old === null ? {} : changes,
      // Decoded, a secret would no longer be known for one.
      foresee: () => ({ changes, files: [fileChange(name, content, '<decoded content>')] }),
      apply() {
        rewriteFile(name, content);
        return succeeded('File was updated.', changes);
      },
    };
  },
});
