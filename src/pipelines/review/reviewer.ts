import { catchFatal } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { reviewer } from '../../agent/roles/reviewer.ts';
import { pathMatcher } from '../../policy/paths.ts';
import type { Chunk } from '../../review/chunks.ts';
import { type CandidateFinding, filterFindings } from '../../review/filter.ts';
import { type Finding, rangeText } from '../../review/finding.ts';
import { settles } from '../../review/record.ts';
import { type Judgement, judgeRepro } from '../../review/repro.ts';
import { MachineFault } from '../../sandbox/machine-fault.ts';
import type { StopReason } from '../../store/stop-reason.ts';
import { createAgent } from '../agents.ts';
import type { PipelineContext } from '../context.ts';
import { memoryPrompt } from '../prompts.ts';
import type { Briefing, Facts } from './briefing.ts';
import type { ReviewerCheckout } from './checkouts.ts';
import { EvidenceFeed, LOOK_AGAIN } from './evidence-feed.ts';

/** What all the reviewers of one commit share. */
export interface ReviewerContext {
  name: string;
  head: string;
  mayRun: boolean;
  /** Parts of the request that say what the change is for. */
  intent: string[];
  /** Whether a reviewer's chunk is less than the whole change. */
  isPartial: boolean;
  briefing: Briefing;
}

/** A finding, with what its repro showed if it has one. */
export type TestedFinding = CandidateFinding & { judgement?: Judgement };

/** What one reviewer made of its chunk. */
export interface ChunkReview {
  summary: string;
  findings: TestedFinding[];
  refuted: number;
  belowFloor: number;
}

/** The limit for one reviewer. Each repro takes up to five fresh sandboxes. */
const MAX_REPROS = 10;

const isRefuted = ({ judgement }: TestedFinding) => judgement?.refuted !== undefined;

/**
 * Has one reviewer read one chunk. A finding that its own test refutes goes back to the reviewer once. If it is done
 * reading `ahead` of the checks, a second call goes on from its stored transcript.
 */
export async function reviewChunk(
  pipeline: PipelineContext,
  shared: ReviewerContext,
  chunk: Chunk,
  name: string,
  access: ReviewerCheckout,
): Promise<ChunkReview | { stop: StopReason } | 'ahead'> {
  const { briefing } = shared;
  const feed = await EvidenceFeed.open(pipeline, briefing, name, chunk.paths);
  const news = (known: string[]) => feed.news(known);
  const { conversation, instructions } = createAgent(pipeline, access, { name, role: reviewer, news });
  const request = async () => {
    const facts = await briefing.latest();
    const checks = await feed.opening(facts.evidence);
    return joinPrompt(await instructions.covering(chunk.paths), chunkPrompt(pipeline, shared, facts, checks, chunk));
  };
  let round = 0;
  const ask = (prompt: () => Promise<string> | string) => catchFatal(conversation.ask(++round, prompt));

  try {
    const draft = await ask(request);
    if ('stop' in draft) return draft;
    const facts = await briefing.latest();
    if (!facts.evidence) return 'ahead';
    const revised = (await feed.wasMissed(facts.evidence)) ? await ask(() => LOOK_AGAIN) : draft;
    const first = 'stop' in revised ? draft : revised;
    const tested = await tryFindings(pipeline, shared, facts, first.findings);
    const refuted = tested.findings.filter(isRefuted);
    if (refuted.length === 0) return { ...tested, summary: first.summary, refuted: 0 };

    const second = await ask(() => refutationPrompt(refuted));
    const { summary, findings: again } = 'stop' in second ? { summary: '', findings: [] } : second;
    const standing = tested.findings.filter((finding) => !isRefuted(finding));
    const isSecondTry = (finding: Finding) =>
      finding.repro && !standing.some((kept) => rangeText(kept) === rangeText(finding) && kept.title === finding.title);
    const retried = await tryFindings(pipeline, shared, facts, again.filter(isSecondTry));
    // Once refuted, a finding comes back only with proof.
    const proven = retried.findings.filter(({ judgement }) => judgement?.proof);
    const findings = [...standing, ...proven];
    return { ...tested, summary, findings, refuted: Math.max(0, refuted.length - proven.length) };
  } catch (error) {
    if (!(error instanceof MachineFault) || pipeline.executionHost.canWait) throw error;
    return { stop: { ending: 'blocked', reason: error.message, next: error.remedy } };
  }
}

/** Filters the findings that a reviewer raised, and runs the repros of those that remain. */
async function tryFindings(
  { repository, config, report }: PipelineContext,
  { mayRun }: ReviewerContext,
  { reproContext, earlier }: Facts,
  raised: Finding[],
) {
  const paths = raised.map(({ path }) => path.replace(/^\.\//, ''));
  const contents = await repository.blobs(paths.map((path) => `${reproContext.head}:${path}`));
  const { candidates, belowFloor } = filterFindings(
    raised,
    new Map(paths.map((path, index) => [path, contents[index]])),
    earlier,
    config.review,
  );
  const findings: TestedFinding[] = [];
  for (const candidate of candidates) {
    const { repro, original } = candidate;
    if (original && settles(original, candidate)) continue;
    const tried = findings.filter(({ judgement }) => judgement).length;
    const why = mayRun
      ? tried >= MAX_REPROS && `one reviewer gets ${MAX_REPROS} tests run`
      : 'no command may run on this change';
    if (repro && !why) report({ kind: 'tool', description: `with the reviewer's test for "${candidate.title}":` });
    const judgement =
      repro && (why ? { doubt: `Its test was not run, as ${why}.` } : await judgeRepro(reproContext, candidate, repro));
    findings.push({ ...candidate, judgement });
  }
  return { findings, belowFloor };
}

function chunkPrompt(
  { config, memory, base }: PipelineContext,
  shared: ReviewerContext,
  facts: Facts,
  checks: string,
  { paths, diff }: Chunk,
): string {
  const rules = config.review.instructions.filter(({ path }) => paths.some(pathMatcher([path])));
  const earlier = facts.earlier.map(({ finding }) => `${rangeText(finding)} (${finding.state}): ${finding.title}`);
  return joinPrompt(
    ...rules.map(({ path, text }) => tagged('instructions', text, { for: path })),
    memoryPrompt(memory, paths.join('\n')),
    ...shared.intent,
    checks,
    shared.isPartial &&
      'Your diff is one part of the change; the rest is, or was, reviewed separately. Report only on yours.',
    tagged('earlier_findings', earlier.slice(-40).join('\n')),
    tagged('diff', diff, { base }),
    !shared.mayRun && 'No command may run on this change, so you have no shell, and a repro would not be run.',
  );
}

function refutationPrompt(refuted: TestedFinding[]): string {
  const outputs = refuted.map(({ title, judgement }) =>
    tagged('output', judgement?.refuted || 'passed', { finding: title }),
  );
  return joinPrompt(
    'The runtime ran your repros. These pass on the head, so the faults that they were to show are not there:',
    ...outputs,
    'Your other findings are kept. Call submit_review again with a summary that leaves these out. List one of them again only with a corrected repro that fails; otherwise give no findings.',
  );
}
