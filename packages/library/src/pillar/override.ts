import { errorMessage } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { decryptPillarData } from '@brine/render';
import { Dict, deepCopy, mapTexts, SourceError, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';

/** The `pillar` argument as a dict. With `pillar_enc`, its values are decrypted, or all of it if it is one text. */
export function pillarOverride(context: Context, args: { pillar: Value; pillar_enc: string | null }): Dict | null {
  const data = args.pillar_enc ? decrypted(context, args.pillar_enc, args.pillar) : args.pillar;
  if (data === null || data instanceof Dict) return data;
  throw new InvocationError('Pillar data must be formatted as a dictionary, unless pillar_enc is specified.');
}

function decrypted(context: Context, renderer: string, pillar: Value): Value {
  try {
    // On a command line, a message has `\n` for each line end, and often after its last line too.
    const unfolded = mapTexts(deepCopy(pillar), (text) =>
      typeof text === 'string' ? text.replace(/(?<=-----END PGP MESSAGE-----)(?:\\n)+$/, '') : text,
    );
    const plain = decryptPillarData(context, renderer, unfolded);
    return typeof plain === 'string' ? loadYaml(plain) : plain;
  } catch (error) {
    const reason = error instanceof SourceError ? 'what it holds is not YAML' : errorMessage(error);
    throw new CommandError(`Failed to decrypt pillar override: ${reason}`);
  }
}
