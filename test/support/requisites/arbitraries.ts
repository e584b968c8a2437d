import fc from 'fast-check';

export interface RandomTree {
  readonly high: Record<string, unknown>;
  readonly test: boolean;
}

const FUNCTIONS = ['succeed_without_changes', 'succeed_with_changes', 'fail_without_changes', 'fail_with_changes'];
const FORWARD = [
  ...['require', 'require_any', 'watch', 'watch_any', 'onchanges', 'onchanges_any'],
  ...['onfail', 'onfail_any', 'onfail_all', 'listen', 'use', 'prereq_in'],
];
const BACKWARD = ['require_in', 'watch_in', 'onchanges_in', 'onfail_in', 'listen_in', 'use_in', 'prereq'];

const sometimes = <T>(arbitrary: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });

const requisite = fc.record({
  kind: fc.constantFrom(...FORWARD, ...BACKWARD),
  targets: fc.array(fc.record({ pick: fc.nat(99), form: fc.constantFrom('id', 'id', 'bare', 'name', 'sls', 'glob') }), {
    minLength: 1,
    maxLength: 3,
  }),
});

const state = fc.record({
  /** Requisites follow the ranks, so that most trees have no cycle although they are written in any order. */
  rank: fc.nat(999),
  fun: fc.constantFrom(...FUNCTIONS, ...FUNCTIONS.slice(0, 2), ...FUNCTIONS.slice(0, 2)),
  order: sometimes(fc.constantFrom('first', 'last', 1, 7, -1, -3, 10_002, 2.5), 6),
  naming: sometimes(fc.constantFrom('name', 'name', 'names'), 3),
  failhard: sometimes(fc.constant(true), 15),
  requisites: fc.uniqueArray(requisite, { maxLength: 3, selector: ({ kind }) => kind }),
});

type State = (typeof state extends fc.Arbitrary<infer T> ? T : never) & { readonly id: string };

function reference(kind: string, form: string, { id, naming }: State): unknown {
  const takesPatterns = !/_in$|^use|^listen/.test(kind);
  if (form === 'bare' && kind !== 'listen_in') return id;
  if (form === 'name' && naming === 'name') return { test: `${id}-name` };
  if (form === 'sls' && !kind.startsWith('listen')) return { sls: `${id}-file` };
  return { test: form === 'glob' && takesPatterns ? `${id}*` : id };
}

function body(own: State, position: number, all: State[]): unknown {
  const args: unknown[] = [own.fun];
  if (own.naming === 'name') args.push({ name: `${own.id}-name` });
  if (own.naming === 'names') args.push({ names: [`${own.id}-2`, `${own.id}-1`] });
  if (own.failhard) args.push({ failhard: true });
  for (const { kind, targets } of own.requisites) {
    const others = all.filter(({ rank }) => (FORWARD.includes(kind) ? rank < own.rank : rank > own.rank));
    if (others.length === 0) continue;
    args.push({
      [kind]: targets.map(({ pick, form }) => reference(kind, form, others[pick % others.length] as State)),
    });
  }
  args.push({ order: own.order ?? 10_000 + position });
  return { test: args, __sls__: `${own.id}-file`, __env__: 'base' };
}

/** High data of `test` states with requisites of every kind. */
export const randomTree: fc.Arbitrary<RandomTree> = fc
  .record({ states: fc.array(state, { minLength: 2, maxLength: 10 }), test: fc.boolean() })
  .map(({ states, test }) => {
    const all = states.map((each, index) => ({ ...each, id: `s${(index * 7) % 10}` }));
    return { test, high: Object.fromEntries(all.map((each, index) => [each.id, body(each, index, all)])) };
  });
