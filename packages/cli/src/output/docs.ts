import { compareText, Dict, str, textAt } from '@brine/values';
import { print } from '../command/streams.ts';
import { display } from './display.ts';
import { Style } from './style.ts';

/** Shows functions' descriptions by name, as every command's `-d` does. */
export function printDocs(docs: Dict, opts: Dict): void {
  const style = new Style(opts);
  for (const name of docs.keys().map(str).sort(compareText)) {
    const doc = str(docs.get(name) ?? '');
    if (textAt(opts, 'output')) display(new Dict([[name, doc]]), 'nested', opts);
    else if (textAt(opts, 'output_file')) display(style.safe(`${name}:\n${doc}`), 'raw', opts);
    else print(style.safe(`${name}:\n${doc}\n`));
  }
}
