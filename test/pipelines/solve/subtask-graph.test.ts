import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { graphErrors, topologicalOrder } from '../../../src/pipelines/solve/subtask-graph.ts';

const graph = (edges) => Object.entries(edges).map(([id, dependsOn]) => ({ id, title: id, files: [], dependsOn }));

test('a cycle, an unknown id and an id used twice are each named', () => {
  expect(graphErrors(graph({ a: ['a'] }))).toEqual(['These depend on each other in a cycle: a → a.']);
  expect(graphErrors(graph({ late: ['b'], b: ['c'], c: ['b'] }))).toEqual([expect.stringContaining(': b → c → b.')]);
  expect(graphErrors(graph({ a: ['z'] }))).toEqual(['"a" depends on the unknown id "z".']);
  expect(graphErrors([...graph({ a: [] }), ...graph({ a: [] })])).toEqual(['The id "a" is used twice.']);
});

test('a graph has no fault exactly if every subtask can come after those that it depends on', () => {
  const ids = ['a', 'b', 'c', 'd', 'e'];
  const edges = fc.record(Object.fromEntries(ids.map((id) => [id, fc.subarray(ids, { maxLength: 1 })])));
  fc.assert(
    fc.property(edges.map(graph), (subtasks) => {
      const order = topologicalOrder(subtasks).map(({ id }) => id);
      expect(graphErrors(subtasks).length === 0).toBe(order.length === ids.length);
      for (const { id, dependsOn } of subtasks.filter(({ id }) => order.includes(id))) {
        expect(order.slice(0, order.indexOf(id))).toEqual(expect.arrayContaining(dependsOn));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
