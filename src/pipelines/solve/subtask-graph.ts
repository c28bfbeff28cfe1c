import type { Subtask } from '../../agent/roles/planner.ts';

const MAX_SUBTASKS = 20;

/** Puts each subtask after all that it depends on. Those in a cycle, or that depend on one, are left out. */
export function topologicalOrder(subtasks: Subtask[]): Subtask[] {
  const placed = new Map<string, Subtask>();
  for (;;) {
    const next = subtasks.find(({ id, dependsOn }) => !placed.has(id) && dependsOn.every((other) => placed.has(other)));
    if (!next) return [...placed.values()];
    placed.set(next.id, next);
  }
}

/** A sentence for each reason why these subtasks cannot be worked through. */
export function graphErrors(subtasks: Subtask[]): string[] {
  if (subtasks.length > MAX_SUBTASKS)
    return [`There are ${subtasks.length} subtasks, and ${MAX_SUBTASKS} is the most.`];
  const ids = subtasks.map(({ id }) => id);
  const faults = [
    ...new Set(ids.filter((id, index) => ids.indexOf(id) < index).map((id) => `The id "${id}" is used twice.`)),
    ...subtasks.flatMap(({ id, dependsOn }) =>
      dependsOn.filter((other) => !ids.includes(other)).map((other) => `"${id}" depends on the unknown id "${other}".`),
    ),
  ];
  const cycle = faults.length === 0 ? cycleIn(subtasks) : [];
  return cycle.length > 0 ? [`These depend on each other in a cycle: ${cycle.join(' → ')}.`] : faults;
}

function cycleIn(subtasks: Subtask[]): string[] {
  const placed = topologicalOrder(subtasks);
  const stuck = subtasks.filter((subtask) => !placed.includes(subtask));
  const path: string[] = [];
  // Each of these depends on another of them, so a walk must come back to where it has been.
  for (let at = stuck[0]; at; at = stuck.find(({ id }) => at?.dependsOn.includes(id))) {
    if (path.includes(at.id)) return [...path.slice(path.indexOf(at.id)), at.id];
    path.push(at.id);
  }
  return [];
}
