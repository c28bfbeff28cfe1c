import type { Spend } from '../agent/budget.ts';
import { tagged } from '../agent/prompt.ts';
import type { Plan } from '../agent/roles/planner.ts';
import type { ReviewRound } from '../review/record.ts';
import { withoutHidden } from '../text/hidden.ts';
import { labelledText } from '../text/images.ts';
import { keepEnds } from '../text/strings.ts';
import type { BrowserStep } from '../verify/app/browsing.ts';
import { type Evidence, evidence as evidenceSchema } from '../verify/evidence.ts';
import { type PipelineContext, type RunContext, withPipeline } from './context.ts';
import { withDemonstration } from './demonstrating.ts';
import type { Exam } from './examine/exam.ts';
import { withDisclosure } from './install/disclosure.ts';
import { withInstaller, withKnownEnvironment } from './install/environment.ts';
import { wantsInstaller } from './install/rules.ts';
import { withLinks } from './links.ts';
import type { RunningChecks } from './review/briefing.ts';
import { watchPace } from './review/pace.ts';
import { type ReviewRequest, reviewChange } from './review/round.ts';
import { type Request, requestText } from './task.ts';
import { gatherEvidence, type Requirements } from './verifying.ts';

/** The name of the step that holds the evidence. */
export const VERIFY_STEP = 'verify';

const MAX_COMMITS = 50;
const MAX_COMMIT_CHARACTERS = 12_000;

/** A pull request, or a range of commits from the command line. */
export interface ChangeToReview
  extends Request,
    Pick<ReviewRequest, 'earlier' | 'read'>,
    Pick<Requirements, 'approval' | 'accepted' | 'covers' | 'keeps' | 'justification'> {
  /** The merge base. */
  base: string;
  head: string;
  /** The issues that it says it closes. */
  issues?: { number: number; title: string; body: string }[];
  /** Why no command may run on it, if none may. */
  forbidden?: string;
  /** If this is the App's own work, the plan that it is still held to. */
  plan?: Plan;
  /** And the examiner's tests for it. */
  exam?: Exam;
  /** And its coder's demonstration. */
  demonstration?: BrowserStep[];
}

export interface ReviewResult {
  evidence: Evidence;
  round: ReviewRound;
  spent: Spend;
}

/** The review pipeline: runs the checks while reviewers read the change, and then runs their tests of what they find. */
export function review(context: RunContext, proposal: ChangeToReview): Promise<ReviewResult> {
  const { base, head, forbidden, earlier, read } = proposal;
  const { report, provesSlow } = watchPace(context.report);
  return withPipeline({ ...context, report }, base, async (found) => {
    const pipeline = forbidden ? found : await withKnownEnvironment(found);
    const verifying = pipeline.inBackground(verifyChange(pipeline, proposal));
    const mayReadAhead = !forbidden && read !== 'nothing';
    const running = provesSlow.then((): RunningChecks => ({ head: { commit: head }, pending: verifying }));
    const checks = await (mayReadAhead ? Promise.race([verifying, running]) : verifying);
    const reviewing = intentPrompts(pipeline, proposal).then((intent) =>
      reviewChange(pipeline, checks, { name: 'review', intent, earlier, read, mayRun: !forbidden }),
    );
    // The verdict is stored whatever becomes of the review.
    const round = await reviewing.finally(() => verifying);
    return { evidence: await verifying, round, spent: pipeline.budget.spent };
  });
}

/** Gathers the evidence. If the installer finds an environment on the way, `pipeline` has that from then on. */
async function verifyChange(pipeline: PipelineContext, proposal: ChangeToReview): Promise<Evidence> {
  const { head, forbidden, read } = proposal;
  const exam = pipeline.config.examiner ? proposal.exam : undefined;
  // Mutants are leads for a reviewer, so there is no use for them without one.
  const requirements = { ...proposal, exam: exam && (async () => exam), mutate: read !== 'nothing' };
  const verified = await pipeline.journal.step(VERIFY_STEP, evidenceSchema, async () => {
    const first = await gatherEvidence(pipeline, head, requirements);
    if (forbidden || read === 'nothing' || pipeline.installerResult || !wantsInstaller(first)) return first;
    // In place, for the sake of the reviewers who are at work already.
    const { installerResult, verifier } = Object.assign(pipeline, await withInstaller(pipeline));
    if (installerResult && 'proposal' in installerResult) return gatherEvidence(pipeline, head, requirements);
    return withDisclosure(first, installerResult, verifier.commands);
  });
  return forbidden ? verified : withDemonstration(pipeline, verified, proposal.demonstration);
}

/** The parts of a reviewer's request that say what the change is for. */
async function intentPrompts(pipeline: PipelineContext, proposal: ChangeToReview): Promise<string[]> {
  const { head, read, issues = [] } = proposal;
  if (read === 'nothing') return [];
  const linked = issues.map(({ number, title, body }) =>
    tagged('linked_issue', keepEnds(labelledText(`${title}\n\n${body}`), 8000), { number: String(number) }),
  );
  return [
    requestText('pull_request', await withLinks(pipeline, proposal, issues)),
    ...linked,
    await commitsPrompt(pipeline, head),
  ];
}

/** What the change's authors say of it in their latest commits, oldest first. */
async function commitsPrompt({ repository, base }: PipelineContext, head: string): Promise<string> {
  const options = ['-z', '--no-merges', '--reverse', `-${MAX_COMMITS}`, '--format=%h %B'];
  const messages = await repository.git.records(['log', ...options, `${base}..${head}`, '--']);
  const shown = messages.map((message) => withoutHidden(keepEnds(message, MAX_COMMIT_CHARACTERS / 4)));
  return tagged('commit_messages', keepEnds(shown.join('\n\n'), MAX_COMMIT_CHARACTERS));
}
