import { Dict, sequenceItems, str, type Value } from '@brine/values';

/** The data of each environment's top file, followed by that of the files which it includes. */
export type TopFiles = ReadonlyMap<string, readonly Dict[]>;

/** For each environment, the targets and what each one gets. */
export type Top = Map<string, Dict>;

interface Section {
  /** The environment that holds the file. */
  readonly home: string;
  /** The environment that the section is about. */
  readonly saltenv: string;
  readonly targets: Dict;
}

/** Combines top files by a `top_file_merging_strategy`. */
export function mergeTops(files: TopFiles, strategy: string, defaultTop: string): Top {
  const sections = [...files].flatMap(([home, datas]) => datas.flatMap((data) => sectionsOf(home, data)));
  if (strategy === 'merge_all') return mergeAll(sections);
  const top: Top = new Map();
  const chosen = strategy === 'same' ? ownSections(files, sections, defaultTop) : baseFirst(sections);
  for (const { saltenv, targets } of chosen) top.set(saltenv, (top.get(saltenv) ?? new Dict()).update(targets));
  return top;
}

function sectionsOf(home: string, data: Dict): Section[] {
  return [...data].flatMap(([saltenv, targets]) =>
    targets instanceof Dict && targets.size > 0 ? [{ home, saltenv: str(saltenv), targets }] : [],
  );
}

/** `base` may speak for any environment. Another speaks only for itself, and only if nothing has yet. */
function baseFirst(sections: Section[]): Section[] {
  const chosen = sections.filter(({ home }) => home === 'base');
  for (const section of sections) {
    if (section.home === section.saltenv && !chosen.some(({ saltenv }) => saltenv === section.saltenv)) {
      chosen.push(section);
    }
  }
  return chosen;
}

/** Each environment speaks for itself; `default_top` speaks for those that have no top file. */
function ownSections(files: TopFiles, sections: Section[], defaultTop: string): Section[] {
  return [...files].flatMap(([saltenv, datas]) => {
    const speaker = datas.some((data) => data.size > 0) ? saltenv : defaultTop;
    return sections.filter((section) => section.home === speaker && section.saltenv === saltenv);
  });
}

function mergeAll(sections: Section[]): Top {
  const top: Top = new Map();
  for (const { saltenv, targets } of sections) {
    const merged = top.get(saltenv) ?? new Dict();
    for (const [target, items] of targets) {
      const earlier = merged.get(target);
      merged.set(target, earlier === undefined ? items : joinEntries(earlier, items));
    }
    top.set(saltenv, merged);
  }
  return top;
}

/** The names of both entries, under the later one's matcher. */
function joinEntries(earlier: Value, later: Value): Value[] {
  const items = [earlier, later].flatMap((entry) => sequenceItems(entry) ?? [entry]);
  const matcher = items.findLast((item) => item instanceof Dict);
  return [...(matcher ? [matcher] : []), ...new Set(items.filter((item) => typeof item === 'string'))];
}
