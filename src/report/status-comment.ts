import type { Spend } from '../agent/budget.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { code, fitted, folded, inline, list, paragraphs, prose, titled } from './markdown.ts';
import { STATUS_MARKER } from './markers.ts';
import { PHASES, type Phase } from './progress.ts';
import { cost } from './wording.ts';

export interface StatusView {
  phase: Phase;
  plan?: Plan;
  /** Whether the plan was carried out and the checks agreed. */
  planDone?: boolean;
  spent?: Spend;
  /** Markdown that says how the run ended. */
  ending?: string;
}

export function statusComment({ phase, plan, planDone, spent, ending }: StatusView): string {
  return fitted(
    (share) =>
      `${STATUS_MARKER}\n${paragraphs(
        ending ?? `### ⏳ ${PHASES[phase]}`,
        plan && spec(plan, Math.ceil(20 * share)),
        plan && titled('Plan', checklist(plan, planDone, Math.ceil(30 * share))),
        spent && spent.turns > 0 && `${ending ? 'Cost' : 'Cost so far'}: ${cost(spent)}.`,
      )}`,
  );
}

function spec(plan: Plan, most: number): string {
  const lines = (items: string[]) => list(items, most, inline);
  return paragraphs(
    `**Goal** ${inline(plan.goal, 1500)}`,
    titled('Acceptance', lines(plan.acceptance)),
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

function checklist({ subtasks }: Plan, done: boolean | undefined, most: number): string {
  return list(subtasks, most, ({ title, files }) => {
    const named = files.slice(0, 6).map((file) => code(file));
    return `[${done ? 'x' : ' '}] ${inline(title)}${named.length > 0 ? ` (${named.join(', ')}${files.length > 6 ? ', …' : ''})` : ''}`;
  });
}

const STOP_TITLES = {
  blocked: '🛑 Blocked',
  'out-of-budget': '💸 Out of budget',
  failed: '💥 Patchproof failed',
  cancelled: '⏹️ Cancelled',
};

/** An ending with nothing to show but its reason and the next step. `command` is the one that tries again. */
export function stopNotice(
  stop: { ending: keyof typeof STOP_TITLES; reason: string; next: string },
  command: string,
): string {
  return paragraphs(
    `### ${STOP_TITLES[stop.ending]}`,
    prose(stop.reason),
    `**Next:** ${inline(stop.next, 800)} To try again, comment \`/agent ${command}\`.`,
  );
}

export function questionNotice(question: string): string {
  return paragraphs(
    '### ❓ A question before starting',
    prose(question),
    '**Next:** someone with write access answers with `/agent retry`, followed by the answer.',
  );
}
