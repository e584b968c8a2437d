import { errorMessage } from '@brine/host';
import { formatPosition, SourceError } from '@brine/values';

const GAP = '...';

/** Keeps a message's ordinary words. Data shows in quotations, after a colon, or as words with digits and symbols. */
function ordinaryWords(message: string): string {
  const [line = ''] = message.split('\n');
  const unquoted = line.replace(/(?<!\w)['"`](?:.*['"`]|.*)/, GAP).replace(/: .*/, `: ${GAP}`);
  return unquoted.replace(/\S+/g, (word) => (/^[A-Za-z]+[,.:;]?$/.test(word) ? word : GAP));
}

/** Where a fault is and what kind it is, for the log. */
export function withoutSecrets(error: unknown): string {
  const summary = ordinaryWords(error instanceof SourceError ? error.reason : errorMessage(error));
  if (!(error instanceof SourceError)) return summary;
  const imports = error.chain.map((position) => `, imported from ${formatPosition(position)}`);
  return `${formatPosition(error.position)}: ${summary}${imports.join('')}`;
}
