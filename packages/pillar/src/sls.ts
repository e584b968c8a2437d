import { findSls } from '@brine/fileserver';
import type { Rendered } from '@brine/plugin';
import { Dict, dictAt, repr, type SourcePosition, str, truthy, type Value } from '@brine/values';
import { originsOf } from './origins.ts';
import { type Assignment, assignPillar } from './top.ts';
import type { PillarTree } from './tree.ts';

interface Include {
  readonly name: string;
  /** A path such as `a:b` to nest the included data under. */
  readonly key: string | undefined;
  readonly defaults: Dict | undefined;
  readonly position: SourcePosition | undefined;
}

const MAX_INCLUDE_DEPTH = 100;

/** The data of each SLS that the top files assign, in the order of merging. Top files are rendered in `topTree`. */
export function loadLayers(tree: PillarTree, topTree = tree): Dict[] {
  return assignPillar(tree, topTree).flatMap((assignment) => new SlsLoader(tree, assignment).loadAssigned());
}

/** Renders the SLS files of one environment, with their includes. */
class SlsLoader {
  private readonly tree: PillarTree;
  private readonly assignment: Assignment;
  /** Each file's own data, without what it includes. A second include of the file gets this, which ends cycles. */
  private readonly seen = new Map<string, Dict | undefined>();
  private depth = 0;

  constructor(tree: PillarTree, assignment: Assignment) {
    this.tree = tree;
    this.assignment = assignment;
  }

  /** The data of each assigned SLS, in the order of merging. */
  loadAssigned(): Dict[] {
    const { saltenv, names } = this.assignment;
    return [...names].flatMap(([pattern, position]) => {
      if (!this.tree.environments().includes(saltenv)) {
        this.tree.report(`No matching pillar environment for environment '${saltenv}' found`, position);
        return [];
      }
      const selected = this.tree.select(pattern, saltenv);
      return (selected.length > 0 ? selected : [pattern]).flatMap((sls) => this.load(sls, position) ?? []);
    });
  }

  private load(sls: string, namedAt: SourcePosition | undefined, defaults?: Dict): Dict | undefined {
    const { saltenv, optional } = this.assignment;
    const file = findSls(this.tree.files, sls, saltenv);
    if (!file) {
      if (optional.has(sls) || !this.tree.hasRoots(saltenv)) return undefined;
      this.tree.report(
        `Specified SLS '${sls}' in environment '${saltenv}' is not available on the salt master`,
        namedAt,
      );
      return undefined;
    }
    const rendered = this.tree.render(file, saltenv, sls, `Rendering SLS '${sls}'`, defaults);
    const data = rendered?.data instanceof Dict ? rendered.data : undefined;
    this.seen.set(sls, data);
    if (rendered) originsOf(this.tree.context)?.rendered(file.path, rendered);
    if (!data && truthy(rendered?.data)) {
      this.tree.report(`SLS '${sls}' does not render to a dictionary`, { file: file.path, line: 1, column: 1 });
    }
    if (!rendered || !data?.has('include')) return data;
    const folder = file.path.endsWith('/init.sls') ? sls.split('.') : sls.split('.').slice(0, -1);
    const included = this.takeIncludes(sls, data, rendered, defaults).flatMap((include) =>
      this.loadInclude(include, folder),
    );
    const layers = this.tree.option('pillar_includes_override_sls') ? [data, ...included] : [...included, data];
    return this.tree.mergeAll(layers);
  }

  /** Removes the `include` key from `data`, unless it is malformed. */
  private takeIncludes(sls: string, data: Dict, rendered: Rendered, inherited: Dict | undefined): Include[] {
    const list = data.get('include');
    if (!Array.isArray(list)) {
      this.tree.report(`Include Declaration in SLS '${sls}' is not formed as a list`, rendered.locate(data, 'include'));
      return [];
    }
    data.delete('include');
    let defaults = inherited;
    return list.flatMap((item, index) => {
      const position = rendered.locate(list, index);
      const include = parseInclude(item, position, defaults);
      defaults = include?.defaults;
      if (!include)
        this.tree.report(`Include ${index + 1} in SLS '${sls}' must be a name, or a name with options`, position);
      return include ?? [];
    });
  }

  private loadInclude({ name, key, defaults, position }: Include, folder: string[]): Dict[] {
    if (this.depth >= MAX_INCLUDE_DEPTH) {
      this.tree.report(`Including ${repr(name)} exceeds the limit of ${MAX_INCLUDE_DEPTH} nested includes`, position);
      return [];
    }
    this.depth++;
    const layers = this.resolve(name, folder).map((sls) =>
      this.seen.has(sls) ? this.seen.get(sls) : this.load(sls, position, defaults),
    );
    this.depth--;
    return layers.flatMap((data) => (data && data.size > 0 ? [this.nested(key, data)] : []));
  }

  private nested(key: string | undefined, data: Dict): Dict {
    const nested = nestUnder(key, data);
    originsOf(this.tree.context)?.wrapped(nested, data, (inner) => nestUnder(key, inner));
    return nested;
  }

  /** Salt looks a relative name up from the root as well as beside the including file, and takes both. */
  private resolve(name: string, folder: string[]): string[] {
    const { saltenv } = this.assignment;
    const fromRoot = name.replace(/^\.+/, '').replaceAll('/', '.');
    const full = name.startsWith('.') ? [...folder, name.slice(1)].join('.') : name;
    const selected = [...this.tree.select(fromRoot, saltenv), ...this.tree.select(full, saltenv)];
    return selected.length > 0 ? selected : [full];
  }
}

/** A bare name is rendered with the `defaults` that are in force: those of the include before it, or of the includer. */
function parseInclude(
  item: Value,
  position: SourcePosition | undefined,
  inForce: Dict | undefined,
): Include | undefined {
  if (typeof item === 'string') return { name: item, key: undefined, defaults: inForce, position };
  const [name, options] = item instanceof Dict ? ([...item][0] ?? []) : [];
  if (typeof name !== 'string' || !(options instanceof Dict)) return undefined;
  const [key, defaults] = [options.get('key'), dictAt(options, 'defaults')];
  if (!defaults && truthy(options.get('defaults'))) return undefined;
  return { name, key: key !== undefined && truthy(key) ? str(key) : undefined, defaults, position };
}

function nestUnder(key: string | undefined, data: Dict): Dict {
  return (key?.split(':') ?? []).reduceRight((inner, name) => new Dict([[name, inner]]), data);
}
