import { Registry } from '@brine/plugin';
import { compareText, Dict, str } from '@brine/values';
import { type AnyRunner, defineRunner } from './context.ts';

const execution = defineRunner({
  name: 'doc.execution',
  doc: 'Describes the execution functions that the minions have.',
  params: {},
  run({ publisher }) {
    const answers = publisher.run({ tgt: '*', tgtType: 'glob', fun: 'sys.doc' }).returns.values();
    const pages = answers.flatMap((answer) => (answer instanceof Dict ? [...answer] : []));
    return new Dict(pages.sort(([a], [b]) => compareText(str(a), str(b))));
  },
});

/** The catalogs hold these runners too, so they are read on use. */
export function docRunners(catalogs: Record<'runner' | 'wheel', () => readonly AnyRunner[]>): AnyRunner[] {
  const own = Object.entries(catalogs).map(([kind, catalog]) =>
    defineRunner({
      name: `doc.${kind}`,
      doc: `Describes every ${kind} function.`,
      params: {},
      run() {
        const registry = new Registry(catalog());
        return new Dict(registry.names().map((name) => [name, registry.get(name)?.doc ?? '']));
      },
    }),
  );
  return [...own, execution];
}
