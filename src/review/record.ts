import { z } from 'zod';
import { stopReason } from '../store/stop-reason.ts';
import { anchor } from './anchors.ts';
import { type Finding, finding, severityRank } from './finding.ts';

/** What the runtime saw when a finding's test reproduced it. */
const proof = z.object({
  tests: z.array(z.string()),
  command: z.string(),
  output: z.string(),
  /** Where the same tests pass, which ties the failure to this change or to this fault. */
  passes: z.enum(['on the base', 'with the suggestion']),
});
export type Proof = z.infer<typeof proof>;

/** A finding with what the runtime knows of it. The shapes in this file are stored, so their field names stay. */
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
  /** The output of such a test, if it fails on the head. On new code it has nowhere to pass. */
  failure: z.string().optional(),
  /** Why a fixer left it as it is. */
  dispute: z.string().optional(),
  /** Whether the checks pass with its suggestion; absent if that was not tried, or if none was shown to depend on it. */
  suggestionPasses: z.boolean().optional(),
});
export type RecordedFinding = z.infer<typeof recorded>;

/** A finding of an earlier review, and whether its lines are still in the code. */
export interface EarlierFinding {
  finding: RecordedFinding;
  located: boolean;
}

/** Everything that reviews of one pull request have read and found. Each review starts from the last. */
export const review = z.object({
  /** The commit that a reviewer last read; absent if none has, or not against the present base. */
  commit: z.string().optional(),
  /** The reviewer's summary of that commit. */
  summary: z.string(),
  findings: z.array(recorded),
  /** Fingerprints of the hunks that have been read, by file. */
  seen: z.array(z.tuple([z.string(), z.array(z.string())])),
  files: z.number(),
  /** Files that were not read again, since their changes are as they were. */
  unchanged: z.number(),
  /** The files that were not read. An `owed` one should have been; the others, such as generated files, never are. */
  unread: z.array(z.object({ path: z.string(), why: z.string(), owed: z.boolean() })),
  /** How many findings were dropped because their own test passed. */
  refuted: z.number(),
  /** How many findings were dropped as less severe than `review.severity`. */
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

/** Whether `known` is dismissed or reproduced, and no less severe, so that a repeat of it can add nothing. */
export function settles(known: RecordedFinding, again: Finding): boolean {
  const isDecided = known.state === 'dismissed' || (known.state === 'open' && known.proof !== undefined);
  return isDecided && severityRank(known) <= severityRank(again);
}

export const openFindings = ({ findings }: Review) => findings.filter(({ state }) => state === 'open');

export const reproducedBlockers = (review: Review) =>
  openFindings(review).filter(({ severity, proof }) => severity === 'blocker' && proof);

/** What one run made of a commit: the new state, and what of it has yet to be posted. */
export const reviewRound = z.object({
  review,
  /** Whether a reviewer read anything. */
  read: z.boolean(),
  /** Ids of the findings that this round raised. */
  fresh: z.array(z.string()),
});
export type ReviewRound = z.infer<typeof reviewRound>;
