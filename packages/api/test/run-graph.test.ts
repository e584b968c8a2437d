import { Dict, dict } from '@brine/values';
import { expect, it } from 'vitest';
import { graphOfRun } from '../src/console/jobs/graph.ts';

function graphOf(times, requisites) {
  const keys = times.map((_, index) => `s${index}`);
  const result = dict({ return: new Dict(keys.map((key) => [key, null])), requisites });
  return graphOfRun(
    result,
    keys,
    times.map((ms) => ({ ms })),
  );
}
const link = (from, to) => [from, to, 'require'];

it('takes the slowest chain for the critical path, not the longest', () => {
  const graph = graphOf([1, 1, 1, 50, 2, 9], [link(0, 1), link(1, 2), link(2, 4), link(3, 4)]);
  expect(graph.critical).toEqual({ count: 2, ms: 52 });
  expect(graph.nodes.map(({ state, column, row }) => `${state}:${column},${row}`)).toEqual([
    '0:0,1',
    '1:1,1',
    '2:2,1',
    '3:0,0',
    '4:3,0',
  ]);
  expect(graph.edges.filter(({ isCritical }) => isCritical)).toEqual([
    { from: 3, to: 4, requisite: 'require', isCritical: true },
  ]);
});

it('drops links that make no sense, and has no graph for a minion that sent none', () => {
  expect(graphOf([1, 1], [link(1, 0), link(0, 0), link(0, 7), 'x', link(0, 1)]).edges).toHaveLength(1);
  expect(graphOf([1], undefined)).toBe(null);
});

it('draws only the slowest states of a huge run', () => {
  const times = Array.from({ length: 5000 }, (_, index) => index);
  const graph = graphOf(
    times,
    times.slice(1).map((to) => link(to - 1, to)),
  );
  expect([graph.isWhole, graph.critical.count, graph.nodes.length, graph.nodes[0].state]).toEqual([
    false,
    5000,
    300,
    4700,
  ]);
});
