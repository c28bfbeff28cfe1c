import type { Spend } from '../agent/budget.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { CheckRun, State } from '../verify/evidence.ts';

/** The phases of a run, with the words that the status comment and the terminal show for each. */
export const PHASES = {
  preparing: 'Getting the code',
  planning: 'Planning',
  installing: 'Working out how to run the tests',
  coding: 'Writing the change',
  verifying: 'Running the checks',
  fixing: 'Fixing what the checks found',
  merging: 'Resolving a conflict',
  'verifying-and-reviewing': 'Running the checks and reviewing the change',
  reviewing: 'Reviewing the change',
  'fixing-findings': 'Fixing what the review found',
};
export type Phase = keyof typeof PHASES;

export type SubtaskState = 'working' | 'done' | 'failed' | 'skipped';

/** A command that is taking a while, with the last line that it has printed. */
export interface LongCommand {
  state: State;
  command: string;
  elapsedMs: number;
  lastLine?: string;
}

/** What a pipeline tells whoever is watching. */
export type Progress =
  | { kind: 'phase'; phase: Phase }
  | { kind: 'plan'; plan: Plan }
  | { kind: 'subtask'; id: string; title: string; state: SubtaskState }
  | { kind: 'tool'; description: string }
  | { kind: 'started'; state: State; command: string }
  | ({ kind: 'running' } & LongCommand)
  | { kind: 'ran'; run: CheckRun }
  | { kind: 'spend'; spent: Spend };
