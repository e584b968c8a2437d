import { type Entry, type Kind, type Module, saltModules } from './catalog.ts';
import { code, HEADINGS, page, table } from './pages.ts';

interface Gaps {
  readonly total: number;
  /** Salt's named parameters that the function refuses or does not declare. */
  readonly lacking: readonly string[];
}

/** Where Salt has several providers, their parameters all count. */
function gapsOf({ declaration: { params } }: Entry, signatures: readonly string[]): Gaps {
  const names = new Set(signatures.flatMap((signature) => signature.split(' ')).filter((name) => /^\w/.test(name)));
  return { total: names.size, lacking: [...names].filter((name) => !params[name]?.supported) };
}

function rowOf({ name, entries, inSalt }: Module): string[] {
  const functions = new Map(Object.entries(inSalt?.functions ?? {}));
  const shared = entries.filter((entry) => functions.has(entry.name));
  const gaps = shared.map((entry) => ({ name: entry.name, ...gapsOf(entry, functions.get(entry.name) ?? []) }));
  const total = gaps.reduce((sum, each) => sum + each.total, 0);
  const absent = [...functions.keys()].filter((key) => !shared.some((entry) => entry.name === key)).sort();
  return [
    `[${name}](${name}.md)`,
    inSalt?.salt ?? '',
    `${shared.length} of ${functions.size}`,
    `${total - gaps.flatMap(({ lacking }) => lacking).length} of ${total}`,
    absent.join(', '),
    gaps
      .flatMap((each) => (each.lacking.length > 0 ? code(`${each.name}(${each.lacking.join(', ')})`) : []))
      .join(', '),
  ];
}

export function coveragePage(modules: readonly Module[]): string {
  const header = ['Module', 'Salt', 'Functions', 'Parameters', 'Missing functions', 'Missing or refused parameters'];
  const recorded = Object.keys(saltModules());
  const sections = (Object.keys(HEADINGS) as Kind[]).flatMap((kind) => {
    const ours = modules.filter((module) => module.kind === kind);
    const theirs = recorded.filter((key) => key.startsWith(`${kind}/`)).map((key) => key.slice(kind.length + 1));
    const absent = theirs.filter((name) => !ours.some((module) => module.name === name));
    return [`## ${HEADINGS[kind]}`, table(header, ours.map(rowOf)), `Missing modules: ${absent.join(', ')}.`];
  });
  return page('Coverage of Salt', [
    "Brine's declarations against Salt 3008, or against 3006 for a module that 3008 dropped. The comparison is of " +
      'names only. Parameters are counted over the functions that both have, without those that Salt reads from ' +
      "`**kwargs`. A module such as `pkg` is compared with all of Salt's Linux providers together.",
    ...sections,
  ]);
}
