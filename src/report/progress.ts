import type { Spend } from '../agent/budget.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { CheckRun, State } from '../verify/evidence.ts';

/** The phases of a run, with the words that the status comment and the terminal show for each. */
export const PHASES = {
  preparing: 'Getting the code',
  planning: 'Planning',
  coding: 'Writing the change',
  verifying: 'Running the checks',
  fixing: 'Fixing what the checks found',
  merging: 'Resolving a conflict',
  reviewing: 'Reviewing the change',
  'fixing-findings': 'Fixing what the review found',
};
export type Phase = keyof typeof PHASES;

export type SubtaskState = 'working' | 'done' | 'failed' | 'skipped';

/** What a pipeline tells whoever is watching. */
export type Progress =
  | { kind: 'phase'; phase: Phase }
  | { kind: 'plan'; plan: Plan }
  | { kind: 'subtask'; id: string; title: string; state: SubtaskState }
  | { kind: 'tool'; description: string }
  | { kind: 'started'; state: State; command: string }
  | { kind: 'ran'; run: CheckRun }
  | { kind: 'spend'; spent: Spend };
