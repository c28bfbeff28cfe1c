import { z } from 'zod';
import { stopReason } from '../store/stop-reason.ts';
import { anchor } from './anchors.ts';
import { type Finding, finding, severityRank } from './finding.ts';

/** What the runtime saw when it ran a finding's test. */
export const proof = z.object({
  tests: z.array(z.string()),
  command: z.string(),
  output: z.string(),
  /** Where the same tests pass, which ties the failure to this change or to this fault. */
  passes: z.enum(['on the base', 'with the suggestion']),
});
export type Proof = z.infer<typeof proof>;

const recorded = finding.extend({
  id: z.string(),
  /** The commit that it was first raised on. */
  commit: z.string(),
  anchor,
  /** Whether it has a thread on the diff. The others are shown in the summary. */
  inline: z.boolean(),
  /** `outdated`: its lines are gone and it has no test to tell whether the fault went with them. */
  state: z.enum(['open', 'fixed', 'outdated', 'dismissed']),
  /** Present exactly if it was reproduced. */
  proof: proof.optional(),
  /** Why a test that came with it proved nothing. */
  doubt: z.string().optional(),
  /** Whether the checks pass with its suggestion; absent if that was not tried, or if none was shown to depend on it. */
  suggestionPasses: z.boolean().optional(),
});
export type RecordedFinding = z.infer<typeof recorded>;

/** Everything that reviews of one pull request have read and found. Each review starts from the last. */
export const review = z.object({
  /** The commit that a reviewer last read; absent if none has, or not against the present base. */
  commit: z.string().optional(),
  /** The model's words about that commit. */
  summary: z.string(),
  findings: z.array(recorded),
  /** Fingerprints of the hunks that have been read, by file. */
  seen: z.array(z.tuple([z.string(), z.array(z.string())])),
  files: z.number(),
  /** Files that were not read again, since their changes are as they were. */
  unchanged: z.number(),
  /** `owed` files should have been read; the others are never meant to be. */
  unread: z.array(z.object({ path: z.string(), why: z.string(), owed: z.boolean() })),
  refuted: z.number(),
  belowFloor: z.number(),
  /** Why reading ended early, if it did. */
  stop: stopReason.optional(),
});
export type Review = z.infer<typeof review>;

export const NO_REVIEW: Review = {
  summary: '',
  findings: [],
  seen: [],
  files: 0,
  unchanged: 0,
  unread: [],
  refuted: 0,
  belowFloor: 0,
};

/** Whether a repeat of `known` can add nothing, whatever its test shows. */
export function settles(known: RecordedFinding, again: Finding): boolean {
  const isDecided = known.state === 'dismissed' || (known.state === 'open' && known.proof !== undefined);
  return isDecided && severityRank(known) <= severityRank(again);
}

export const openFindings = ({ findings }: Review) => findings.filter(({ state }) => state === 'open');

export const reproducedBlockers = (of: Review) =>
  openFindings(of).filter(({ severity, proof }) => severity === 'blocker' && proof);

/** What one run made of a commit: the new state, and what of it has yet to be posted. */
export const reviewRound = z.object({
  review,
  /** Whether a reviewer read anything. */
  read: z.boolean(),
  /** Ids of the findings that this round raised. */
  fresh: z.array(z.string()),
});
export type ReviewRound = z.infer<typeof reviewRound>;
