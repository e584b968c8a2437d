import { compileGlob, Dict, dict, dictAt, didYouMean, type Fields, listAt, str, type Value } from '@brine/values';
import type { Program } from './compile/compile.ts';
import { extensionSite } from './compile/extend.ts';
import { parseReference } from './compile/references.ts';
import { kindsIn, type Step } from './compile/step.ts';
import { declarationsOf, field, firstEntry, functionOf, isBookkeeping } from './high.ts';
import type { Problems, Site, Spot } from './problems.ts';
import type { Selection, Tree } from './tree/gather.ts';

/** Tells why states are in a compiled tree, and what they wait for. */
export class Explainer {
  private readonly selection: Selection;
  private readonly tree: Tree;
  private readonly program: Program;
  private readonly problems: Problems;
  private readonly order: Map<Step, number>;

  constructor(selection: Selection, tree: Tree, program: Program, problems: Problems) {
    this.selection = selection;
    this.tree = tree;
    this.program = program;
    this.problems = problems;
    this.order = new Map(program.steps.filter(({ isForecast }) => !isForecast).map((step, at) => [step, at + 1]));
  }

  /** One entry for each state with this ID or, failing that, this name. Empty if there is none. */
  explain(wanted: string): Dict[] {
    const having = (key: string): Step[] => [...this.order.keys()].filter(({ low }) => field(low, key) === wanted);
    const [byId, byName] = [having('__id__'), having('name')];
    const running = (byId.length > 0 ? byId : byName).map((step) => this.ofStep(step));
    const disabled = this.program.disabled
      .filter(({ low }) => field(low, '__id__') === wanted)
      .map(({ low, pattern }) => dict({ ...this.ofChunk(low), left_out: { by: `state.disable ${pattern}` } }));
    return running.length + disabled.length > 0 ? [...running, ...disabled] : this.ofExcluded(wanted);
  }

  hint(wanted: string): string {
    return didYouMean(
      wanted,
      this.tree.high
        .keys()
        .filter((id) => !isBookkeeping(id))
        .map(str),
    );
  }

  private ofStep(step: Step): Dict {
    const links = (others: Iterable<Step>, pair: (other: Step) => [later: Step, earlier: Step]): Dict[] =>
      [...others].flatMap((other) => {
        const [later, earlier] = pair(other);
        return kindsIn(later.needs.get(earlier) ?? 0).map((requisite) =>
          dict({ requisite, ...nameOf(other.low), ...this.place(this.requisiteSite(later, earlier, requisite)) }),
        );
      });
    const followers = [...step.neededBy, ...(step.forecast?.neededBy ?? [])].filter(({ isForecast }) => !isForecast);
    return dict({
      ...this.ofChunk(step.low),
      runs: { number: this.order.get(step), of: this.order.size },
      waits_for: links(step.needs.keys(), (other) => [step, other]),
      needed_by: links(new Set(followers), (other) => [other, other.needs.has(step) ? step : (step.forecast as Step)]),
    });
  }

  private ofChunk(low: Dict): Fields {
    const site = this.problems.siteOf(low, low.get('__id__') ?? null);
    const [sls, saltenv] = [field(low, '__sls__'), field(low, '__env__')];
    const chain: Site[] = [];
    for (let link = site.file?.broughtBy; link; link = link.file?.broughtBy) chain.unshift(link);
    const broughtIn = chain.map((link) => this.ofLink(link));
    const [includer] = listAt(dictAt(this.tree.high, low.get('__id__') ?? null) ?? low, '__sls_included_from__') ?? [];
    const otherTops = (this.selection.get(saltenv) ?? []).flatMap(({ pattern, site: entry }) =>
      entry && entry !== site.file?.broughtBy && compileGlob(pattern)(sls) ? [this.ofLink(entry)] : [],
    );
    const otherIncluders = [...this.tree.includes].filter(([name, all]) => name !== includer && all.includes(sls));
    return {
      ...nameOf(low),
      sls,
      saltenv,
      ...this.place(site),
      brought_in_by: broughtIn,
      also_brought_in_by: [...otherTops, ...otherIncluders.map(([name]) => dict({ include: sls, sls: name }))],
      extended_by: this.extensionsOf(low),
    };
  }

  /** An entry of a top file has its target as the last spot; an include has only its own. */
  private ofLink(site: Site): Dict {
    const [holder, key] = site.spots[0] as Spot;
    const item = holder instanceof Dict ? holder.get(key) : holder[key as number];
    const sls = str(firstEntry(item)?.[1] ?? item ?? null);
    const [outer, target] = site.spots.at(-1) as Spot;
    return dict({
      ...(outer instanceof Dict ? { target: str(target), assigns: sls } : { include: sls }),
      ...this.place(site),
    });
  }

  private extensionsOf(low: Dict): Dict[] {
    const [module, names] = [field(low, 'state'), [field(low, '__id__'), field(low, 'name')]];
    return (listAt(this.tree.high, '__extend__') ?? []).flatMap((extension) => {
      const [target = null, body] = firstEntry(extension) ?? [];
      const isForUs = str(target) === names[0] || (!this.tree.high.has(target) && str(target) === names[1]);
      const own = isForUs ? declarationsOf(target, body).find((each) => each.module === module) : undefined;
      if (!own || this.exclusionOf(undefined, field(own.body, '__sls__'))) return [];
      const changed = own.args.flatMap((arg) => firstEntry(arg)?.[0] ?? []).map(str);
      const site = extensionSite(this.problems, own.body, target);
      return dict({ sls: field(own.body, '__sls__'), arguments: changed, ...this.place(site) });
    });
  }

  /** The reference that links the two: in the later state, or an `_in` or a `prereq` in the earlier. */
  private requisiteSite(later: Step, earlier: Step, requisite: string): Site | undefined {
    const references = [
      [later, requisite, earlier],
      [earlier, `${requisite}_in`, later],
      [earlier, 'prereq', later],
      [later, 'prereq_in', earlier],
      // A `watch` on a state that cannot react has become a `require`.
      [earlier, 'watch_in', later],
    ] as const;
    for (const [author, key, other] of references) {
      const list = listAt(author.low, key) ?? [];
      for (const [index, item] of list.entries()) {
        const { kind, target } = parseReference(item);
        const found = this.program.finder.find(kind, str(target), author);
        if (!found?.some(({ low }) => low === other.low)) continue;
        const spot: Spot = item instanceof Dict ? [item, item.keys()[0] ?? null] : [list, index];
        const site = { file: this.problems.siteOf(author.low, null).file, spots: [spot] };
        if (this.problems.position(site)) return site;
      }
    }
    return undefined;
  }

  private ofExcluded(wanted: string): Dict[] {
    const id = this.tree.high.keys().find((key) => str(key) === wanted) ?? null;
    return declarationsOf(id, this.tree.high.get(id)).map(({ body, module, args }) => {
      const fun = args.findLast((arg) => typeof arg === 'string');
      const low = dict({
        __id__: id,
        name: id,
        state: module,
        fun,
        __sls__: body.get('__sls__'),
        __env__: body.get('__env__'),
      });
      const exclusion = this.exclusionOf(wanted, field(body, '__sls__'));
      const spots: Spot[] = exclusion instanceof Dict ? [[exclusion, exclusion.keys()[0] ?? null]] : [];
      return dict({ ...this.ofChunk(low), left_out: { by: 'exclude', ...this.place({ file: undefined, spots }) } });
    });
  }

  private exclusionOf(id: string | undefined, sls: string): Value | undefined {
    return listAt(this.tree.high, '__exclude__')?.find((exclusion) => {
      const [kind, target] = firstEntry(exclusion) ?? ['sls', exclusion];
      return kind === 'id' ? str(target) === id : compileGlob(str(target))(sls);
    });
  }

  private place(site: Site | undefined): Fields {
    const position = site && this.problems.position(site);
    return { file: position?.file, line: position?.line };
  }
}

function nameOf(low: Dict): Fields {
  return { id: field(low, '__id__'), function: functionOf(low), name: field(low, 'name') };
}
