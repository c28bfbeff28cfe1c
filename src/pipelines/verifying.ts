import type { Finish } from '../agent/roles/coder.ts';
import type { Plan } from '../agent/roles/planner.ts';
import { fileRole } from '../policy/file-roles.ts';
import type { Flag } from '../policy/flag.ts';
import { hashPlan, unapprovedGates } from '../policy/gates.ts';
import { untestedCode } from '../report/untested.ts';
import { keepEnds } from '../text/strings.ts';
import { diffKey, type Evidence, evidence as evidenceSchema } from '../verify/evidence.ts';
import type { Claim } from '../verify/verifier-contract.ts';
import { readChangedFiles } from '../workspace/changed-files.ts';
import { bindFlags, withAccepted } from './accepted-flags.ts';
import type { PipelineContext } from './context.ts';
import type { Exam } from './examine/exam.ts';
import { runExam, withoutResults } from './examine/grading.ts';
import type { Scrutiny } from './examine/scrutiny.ts';
import { flagExamCases } from './examine/special-cases.ts';
import { withDisclosure } from './install/disclosure.ts';
import { outsideScope, plannedFiles } from './scope.ts';
import { seededFiles, type Task } from './task.ts';

const MAX_DIFF_CHARACTERS = 1_000_000;

/** What a commit is held to besides the repository's checks. Only the App's own work has a plan. */
export interface Requirements
  extends Pick<Task, 'approval' | 'accepted' | 'seed' | 'seedMayChange' | 'keeps'>,
    Pick<Claim, 'failFast' | 'forbidden'>,
    Scrutiny,
    Pick<Evidence, 'justification'> {
  plan?: Plan;
  covers?: Finish['covers'];
  /** Files that the coder created and that the commit lacks, because git ignores them. */
  leftOut?: string[];
}

/** The verification step, whose result is stored under the name `step`. */
export function verifyWork(
  pipeline: PipelineContext,
  step: string,
  head: string,
  requirements: Requirements,
): Promise<Evidence> {
  return pipeline.journal.step(step, evidenceSchema, () => gatherEvidence(pipeline, head, requirements));
}

/** Gathers a commit's evidence. Its diff is stored too, since the dashboard has no mirror. */
export async function gatherEvidence(
  pipeline: PipelineContext,
  head: string,
  requirements: Requirements,
): Promise<Evidence> {
  const { repository, journal, verifier, base, installerResult } = pipeline;
  const { plan, approval, failFast, forbidden } = requirements;
  const isProposed = installerResult && 'proposal' in installerResult;
  pipeline.report({ kind: 'phase', phase: 'verifying' });
  const claim = plan && (await claimFor(pipeline, plan, head, requirements));
  const verified = await verifier.verify({ ...claim, head, failFast, forbidden, isProposed });
  await journal.saveLog(diffKey(verified), keepEnds(await repository.diff(base, head), MAX_DIFF_CHARACTERS));
  const isCutShort = verified.verdict === 'failed' && failFast;
  const exam = isCutShort ? undefined : await requirements.exam?.();
  const found = exam ? await flagExamCases(repository, exam, verified) : verified;
  // A later coder may have got such a file committed after all.
  const leftOut = [...new Set(requirements.leftOut)].filter(
    (path) => !found.changes.some((change) => change.path === path),
  );
  const notes = [...found.notes, ...leftOut.map(ignoredNote)];
  const evidence = withAccepted(
    await bindFlags(repository, { ...found, notes }),
    requirements.accepted ?? [],
    approval,
  );
  return {
    ...(forbidden ? evidence : withDisclosure(evidence, installerResult, verifier.commands)),
    ...(!isCutShort && (await scrutinise(pipeline, evidence, exam, requirements))),
    ...(approval && { approval: { by: approval.by, plan: hashPlan(approval.plan) } }),
  };
}

/** Adds what decides no verdict: the results of the examiner's tests and, for a change that fails nothing, of mutants. */
async function scrutinise(
  pipeline: PipelineContext,
  evidence: Evidence,
  exam: Exam | undefined,
  requirements: Requirements,
) {
  const { forbidden, mutate, justification } = requirements;
  const { verdict } = evidence;
  const examination = exam && (forbidden ? withoutResults(exam) : await runExam(pipeline, exam, evidence));
  const isSound = verdict !== 'failed' && verdict !== 'unverified' && !examination?.failing.length;
  const mutations = mutate && isSound ? await pipeline.verifier.mutate(evidence) : undefined;
  const isUntested = untestedCode({ ...evidence, mutations }).length > 0;
  return {
    ...(examination && { examination }),
    ...(mutations && { mutations }),
    ...(justification && isUntested && { justification }),
  };
}

const ignoredNote = (path: string): Flag => ({
  kind: 'ignored-file',
  path,
  message: 'The coder created this file, but git ignores it, so it was not committed.',
});

/** The files that the evidence says were not committed. Work that builds on its commit lacks them too. */
export const leftOutFiles = ({ notes }: Evidence) =>
  notes.flatMap(({ kind, path }) => (kind === 'ignored-file' && path ? path : []));

/** What the verifier must check beyond the repository's commands, and the flags for going beyond the plan. */
async function claimFor(pipeline: PipelineContext, plan: Plan, head: string, requirements: Requirements) {
  const { covers = [], approval } = requirements;
  const seed = seededFiles(requirements);
  const files = await readChangedFiles(pipeline.repository, await pipeline.repository.changes(pipeline.base, head));
  const key = (criterion: string) => criterion.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const criteria = plan.acceptance.map((criterion) => ({
    criterion,
    tests: covers.filter((cover) => key(cover.criterion) === key(criterion)).flatMap(({ tests }) => tests),
  }));
  // A formatter may lay a seeded test out anew, and more may be added to its file.
  const bare = (text: string) => text.replace(/[\s;,'"`()]/g, '');
  const committed = await pipeline.repository.blobs(seed.map(({ path }) => `${head}:${path}`));
  const altered = seed
    .filter(({ content }, index) => !bare(String(committed[index])).includes(bare(content)))
    .map(({ path }) => ({ kind: 'repro-altered', path, message: 'The test that reproduced a finding was altered.' }));
  const gates = unapprovedGates({ plan, approved: approval?.plan }, files, pipeline.config);
  // More tests are always welcome. Anything else that the approver did not see is theirs to look at.
  const unplanned = (approval ? outsideScope(plannedFiles(approval.plan), files) : [])
    .filter((path) => !['test', 'fixture'].includes(fileRole(path)) && !gates.some((flag) => flag.path === path))
    .map(
      (path): Flag => ({
        kind: 'unapproved-gate',
        path,
        message: 'The plan that was approved does not name this file.',
      }),
    );
  return { criteria, targets: plan.targets, flags: [...gates, ...unplanned, ...altered] };
}
