import { z } from 'zod';
import type { Spend } from '../../agent/budget.ts';
import { joinPrompt } from '../../agent/prompt.ts';
import { heardIn, toolsCalledIn } from '../../agent/transcript.ts';
import type { BudgetLimits } from '../../config/repository.ts';
import { failedExamTests, survivors, unrunCode } from '../../report/untested.ts';
import type { Evidence } from '../../verify/evidence.ts';
import type { PipelineContext } from '../context.ts';
import { evidencePrompt, untestedPrompt } from '../prompts.ts';
import type { Briefing } from './briefing.ts';

/** The id by which a transcript remembers that it has the evidence. */
const EVIDENCE = 'evidence';

const STILL_RUNNING =
  "The runtime is still running the repository's checks, and will bring you their evidence. Do not run them all yourself, or wait: hand in your review when you have read the change.";

export const LOOK_AGAIN =
  'Your review is not posted yet, since the evidence that follows came after it. Look into what that points to, then call submit_review again. The new review replaces the first, so give every finding that still stands, in full. Files that you wrote may be gone.';

/** The step that a reviewer stores if it starts without the evidence. */
const earlyStart = z.object({ hadProposal: z.boolean() });
const stepName = (reviewer: string) => `${reviewer}:early`;

const leadsIn = (evidence: Evidence, paths: string[]) =>
  [...survivors(evidence), ...unrunCode(evidence)].filter(({ path }) => paths.includes(path));

/** Whether evidence could send the reviewer of `paths` to a fault: a failure, or a flag or a lead in those files. */
export function pointsAtFault(evidence: Evidence, paths: string[]): boolean {
  return (
    evidence.verdict === 'failed' ||
    failedExamTests(evidence).length > 0 ||
    evidence.flags.some(({ path }) => !path || paths.includes(path)) ||
    leadsIn(evidence, paths).length > 0
  );
}

export const isHalfSpent = (spent: Spend, { usd, turns, minutes }: BudgetLimits) =>
  Math.max(spent.usd / usd, spent.turns / turns, spent.ms / (minutes * 60_000)) >= 0.5;

/**
 * Gets the evidence to one reviewer: in its request if the checks have ended, and otherwise with its first turn after
 * that. What it decides rests on stored data alone, so a run that resumes decides the same.
 */
export class EvidenceFeed {
  readonly #pipeline: PipelineContext;
  readonly #briefing: Briefing;
  readonly #name: string;
  readonly #paths: string[];
  #early: z.infer<typeof earlyStart> | undefined;

  private constructor(pipeline: PipelineContext, briefing: Briefing, name: string, paths: string[]) {
    this.#pipeline = pipeline;
    this.#briefing = briefing;
    this.#name = name;
    this.#paths = paths;
  }

  static async open(pipeline: PipelineContext, briefing: Briefing, name: string, paths: string[]) {
    const feed = new EvidenceFeed(pipeline, briefing, name, paths);
    feed.#early = await pipeline.journal.result(stepName(name), earlyStart);
    return feed;
  }

  /** What the reviewer's request says of the checks. */
  async opening(evidence: Evidence | undefined): Promise<string> {
    if (evidence && !this.#early) return this.#prompt(evidence);
    const { journal, verifierOptions } = this.#pipeline;
    const hadProposal = verifierOptions.proposal !== undefined;
    this.#early = await journal.step(stepName(this.#name), earlyStart, async () => ({ hadProposal }));
    return STILL_RUNNING;
  }

  /** The evidence, if it has come in and the reviewer lacks it. Asked before every turn. */
  async news(known: string[]): Promise<{ ids: string[]; text: string } | undefined> {
    if (!this.#early || known.includes(EVIDENCE)) return undefined;
    const { budget, config } = this.#pipeline;
    // The verdict may yet need the installer, which must find its share of the budget unspent.
    const mustWait = isHalfSpent(budget.spent, config.budget);
    const { evidence } = await (mustWait ? this.#briefing.complete : this.#briefing.latest());
    return evidence && { ids: [EVIDENCE], text: joinPrompt('The checks have ended.', this.#prompt(evidence)) };
  }

  /** Whether the reviewer handed in its review without evidence that is worth another turn. */
  async wasMissed(evidence: Evidence): Promise<boolean> {
    const { journal } = this.#pipeline;
    if (!this.#early || (await heardIn(journal, this.#name, 1)).includes(EVIDENCE)) return false;
    if (pointsAtFault(evidence, this.#paths)) return true;
    // Its commands ran without what the installer has found since.
    const isNewEnvironment = evidence.proposal !== undefined && !this.#early.hadProposal;
    return isNewEnvironment && (await toolsCalledIn(journal, this.#name, 1)).includes('bash');
  }

  #prompt(evidence: Evidence): string {
    return joinPrompt(
      evidencePrompt(evidence, { logs: false }),
      untestedPrompt('leads', leadsIn(evidence, this.#paths)),
    );
  }
}
