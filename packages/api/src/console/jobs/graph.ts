import { type Dict, listAt } from '@brine/values';
import type { RunGraph, StateResult } from '../shapes.ts';

const MAX_DRAWN = 300;

interface Node {
  readonly state: number;
  readonly needs: { node: Node; requisite: string }[];
  isLinked: boolean;
  column: number;
  row: number;
  /** The time of the slowest chain that ends here, and the step before this one in it. */
  chainMs: number;
  previous: Node | undefined;
}

/**
 * Lays out a run's requisites, and finds its critical path: the chain of states that took longest. `states` are in the
 * order in which they ran, and `keys` are their keys in the return. Null if the minion sent no requisites.
 */
export function graphOfRun(result: Dict, keys: readonly string[], states: readonly StateResult[]): RunGraph | null {
  const links = listAt(result, 'requisites');
  if (!links) return null;
  const nodes = states.map(
    (_, state): Node => ({ state, needs: [], isLinked: false, column: 0, row: 0, chainMs: 0, previous: undefined }),
  );
  const byKey = new Map<unknown, Node | undefined>(keys.map((key, place) => [key, nodes[place]]));
  const byPlace = (result.get('return') as Dict).keys().map((key) => byKey.get(key));
  for (const link of links) {
    const [from, to, requisite] = Array.isArray(link) ? link : [];
    const [earlier, later] = [byPlace[Number(from)], byPlace[Number(to)]];
    // A minion can send anything. Links that point only backwards cannot make a cycle.
    if (!earlier || !later || earlier.state >= later.state) continue;
    later.needs.push({ node: earlier, requisite: String(requisite).slice(0, 100) });
    earlier.isLinked = true;
    later.isLinked = true;
  }
  for (const node of nodes) {
    for (const { node: earlier } of node.needs) {
      node.column = Math.max(node.column, earlier.column + 1);
      if (!node.previous || earlier.chainMs > node.previous.chainMs) node.previous = earlier;
    }
    node.chainMs = (node.previous?.chainMs ?? 0) + (states[node.state]?.ms ?? 0);
  }
  const end = nodes.reduce((slowest, node) => (node.chainMs >= slowest.chainMs ? node : slowest));
  const critical = new Set<Node>();
  for (let node: Node | undefined = end; node; node = node.previous) critical.add(node);
  return draw(nodes, critical, end.chainMs);
}

/** A graph that is too large to read is cut down to the slowest states of its critical path. */
function draw(nodes: readonly Node[], critical: ReadonlySet<Node>, criticalMs: number): RunGraph {
  const linked = nodes.filter((node) => node.isLinked || critical.has(node));
  const isWhole = linked.length <= MAX_DRAWN;
  const ownMs = (node: Node): number => node.chainMs - (node.previous?.chainMs ?? 0);
  const slowest = (): Node[] => [...critical].sort((a, b) => ownMs(b) - ownMs(a)).slice(0, MAX_DRAWN);
  const drawn = isWhole ? linked : slowest().sort((a, b) => a.state - b.state);
  const taken = new Set<string>();
  for (const [index, node] of drawn.entries()) {
    if (!isWhole) node.column = index;
    // The top row is the critical path's. Another state goes level with what it waits for, or below.
    node.row = critical.has(node) ? 0 : Math.max(1, node.previous?.row ?? 1);
    while (taken.has(`${node.column} ${node.row}`)) node.row++;
    taken.add(`${node.column} ${node.row}`);
  }
  const places = new Map(drawn.map((node, place) => [node, place]));
  return {
    nodes: drawn.map((node) => ({
      state: node.state,
      column: node.column,
      row: node.row,
      isCritical: critical.has(node),
    })),
    edges: drawn.flatMap((node, to) =>
      node.needs.flatMap(({ node: earlier, requisite }) => {
        const from = places.get(earlier);
        return from === undefined
          ? []
          : { from, to, requisite, isCritical: critical.has(node) && node.previous === earlier };
      }),
    ),
    critical: { count: critical.size, ms: criticalMs },
    isWhole,
  };
}
