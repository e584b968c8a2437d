import { errorMessage } from '@brine/host';
import { formatPosition, SourceError } from '@brine/values';

/** Ordinary words, up to the first quotation, colon, digit or symbol. */
const OPENING_WORDS = /^(?:[A-Za-z]+(?:,? |(?=:)|\.?$))*/;

/** Where a fault is and what kind it is, for the log. A message goes on to show the data at fault, so it is cut. */
export function withoutSecrets(error: unknown): string {
  const reason = error instanceof SourceError ? error.reason : errorMessage(error);
  const opening = OPENING_WORDS.exec(reason)?.[0] ?? '';
  const summary = opening === reason ? reason : `${opening.trim()} [cut; see pillar_safe_render_error]`.trim();
  if (!(error instanceof SourceError)) return summary;
  const imports = error.chain.map((position) => `, imported from ${formatPosition(position)}`);
  return `${formatPosition(error.position)}: ${summary}${imports.join('')}`;
}
