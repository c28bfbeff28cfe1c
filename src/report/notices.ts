import { type ApprovalGate, GATE_SUBJECTS } from '../policy/gates.ts';
import { count } from '../text/strings.ts';
import { code, fenced, inline, list, paragraphs } from './markdown.ts';
import { prose } from './prose.ts';
import { shortSha } from './wording.ts';

const CAUSES = { ci: 'failed CI', reviews: 'requested changes', conflicts: 'conflicts with its base' };

/** Says that a CI failure does not look like the change's fault, so no fix was started. */
export function unrelatedCiFailureNotice(
  check: string,
  commit: string,
  { why, quote }: { why: string; quote?: string },
): string {
  return paragraphs(
    `The check ${code(check)} failed on ${shortSha(commit)}, and no fix was started. ${why}`,
    quote && fenced(quote),
    '**Next:** run it again. If the change is to blame after all, comment `/agent retry` with what fails.',
  );
}

/** Says that a conflict must be resolved by hand, because it involves a workflow. */
export function conflictByHandNotice(branch: string, paths: string[]): string {
  return paragraphs(
    `This pull request conflicts with ${code(branch)}:`,
    list(paths, 20, code),
    `**Next:** merge ${code(branch)} into it by hand. The two differ in a workflow, and GitHub refuses the App such a push.`,
  );
}

/** Says that the App's pull request has had all the automatic fixes that `follow.attempts` allows. */
export function noAttemptsLeftNotice(cause: keyof typeof CAUSES, attempts: number): string {
  return paragraphs(
    `No fix was started: this pull request has had its ${count(attempts, 'attempt')} at ${CAUSES[cause]} (\`follow.attempts\`).`,
    '**Next:** comment `/agent retry`, with guidance, for another.',
  );
}

const STOP_TITLES = {
  blocked: '🛑 Blocked',
  'out-of-budget': '💸 Out of budget',
  failed: '💥 Patchproof failed',
  cancelled: '⏹️ Cancelled',
};

/** Says why a run ended with nothing to show, and what to do next. `command` is the one that tries again. */
export function stopNotice(
  stop: { ending: keyof typeof STOP_TITLES; reason: string; next: string },
  command: string,
): string {
  return paragraphs(
    `### ${STOP_TITLES[stop.ending]}`,
    prose(stop.reason),
    stop.ending === 'cancelled'
      ? `To start again, comment \`/agent ${command}\`.`
      : `**Next:** ${inline(stop.next, 800)} To try again, comment \`/agent ${command}\`.`,
  );
}

export function pauseNotice({ message, remedy }: { message: string; remedy: string }): string {
  return paragraphs(
    '### ⏸️ Paused',
    prose(message),
    `**Next:** ${inline(remedy, 800)} The run then carries on by itself.`,
  );
}

export function questionNotice(question: string): string {
  return paragraphs(
    '### ❓ A question before starting',
    prose(question),
    "**Next:** the issue's author, or someone with write access, answers in a comment. The work then goes on.",
  );
}

export function approvalNotice(hash: string, gates: ApprovalGate[]): string {
  const subjects = new Intl.ListFormat('en-GB').format(gates.map((gate) => GATE_SUBJECTS[gate]));
  return paragraphs(
    `### ✋ Plan \`${hash}\` waits for approval`,
    gates.length > 0 ? `It changes ${subjects}.` : "This repository wants a maintainer's approval of every plan.",
    '**Next:** someone with write access reads the plan in the status comment, then comments `/agent approve`, or `/agent retry` with guidance for a new plan.',
  );
}

/** What the status comment keeps of a notice that has a comment of its own below it: the heading. */
export const pointerTo = (notice: string) => paragraphs(notice.split('\n', 1)[0], 'See the comment below.');
