import type { Spend } from '../agent/budget.ts';
import type { Plan, Subtask } from '../agent/roles/planner.ts';
import { code, fitted, folded, inline, list, paragraphs, titled } from './markdown.ts';
import { STATUS_MARKER } from './markers.ts';
import { type LongCommand, PHASES, type Phase, type SubtaskState } from './progress.ts';
import { formatCost, formatDuration } from './wording.ts';

/** What the status comment shows. */
export interface StatusView {
  phase: Phase;
  plan?: Plan;
  /** The state of each subtask that has a coder of its own, by id. */
  subtasks?: Map<string, SubtaskState>;
  /** Whether the plan was carried out and the checks agreed. */
  planDone?: boolean;
  /** A command that has been running for long. */
  running?: LongCommand;
  /** The maintainers' comments that the run has been given. */
  comments?: { author: string; text: string }[];
  spent?: Spend;
  /** The run's page on the dashboard. */
  link?: string;
  /** Markdown that says how the run ended. */
  ending?: string;
}

const STATE_MARKS = { working: ' ⏳', done: '', failed: ' ❌ not done', skipped: ' ⏭️ not started' };

/** The comment that follows a run from start to end, with its phase, plan and cost. */
export function statusComment(view: StatusView): string {
  const { phase, plan, running, spent, link, ending } = view;
  const footer = [
    spent && spent.turns > 0 && `${ending ? 'Cost' : 'Cost so far'}: ${formatCost(spent)}.`,
    link && `[See the run](${link}).`,
  ];
  return fitted(
    (share) =>
      `${STATUS_MARKER}\n${paragraphs(
        ending ?? `### ⏳ ${PHASES[phase]}`,
        !ending && running && runningText(running),
        titled('Comments taken in', list(view.comments ?? [], Math.ceil(20 * share), commentLine)),
        plan && spec(plan, Math.ceil(40 * share)),
        plan && titled('Plan', checklist(view, plan, Math.ceil(40 * share))),
        footer.filter(Boolean).join(' '),
      )}`,
  );
}

const commentLine = ({ author, text }: { author: string; text: string }) => `${inline(author)}: ${inline(text, 200)}`;

function runningText({ command, elapsedMs, lastLine }: LongCommand): string {
  return `${code(command)} has run for ${formatDuration(elapsedMs)}${lastLine ? `: ${code(lastLine)}` : '.'}`;
}

function spec(plan: Plan, max: number): string {
  const lines = (items: string[]) => list(items, max, inline);
  return paragraphs(
    `**Goal** ${inline(plan.goal, 1500)}`,
    titled('Acceptance', lines(plan.acceptance)),
    titled('Packages to add or upgrade', list(plan.packages ?? [], max, code)),
    folded(
      'What to keep, what to avoid, and risks',
      paragraphs(
        titled('Keep', lines(plan.keep)),
        titled('Forbid', lines(plan.forbid)),
        titled('Risks', lines(plan.risks)),
      ),
    ),
  );
}

function checklist({ subtasks, planDone, ending }: StatusView, plan: Plan, max: number): string {
  return list(plan.subtasks, max, ({ id, title, files }: Subtask) => {
    const known = subtasks?.get(id);
    const state = ending && known === 'working' ? undefined : known;
    const named = [...files.slice(0, max).map((file) => code(file)), ...(files.length > max ? ['…'] : [])];
    const box = planDone || state === 'done' ? 'x' : ' ';
    return `[${box}] ${inline(title)}${named.length > 0 ? ` (${named.join(', ')})` : ''}${state ? STATE_MARKS[state] : ''}`;
  });
}
