import type { PostedCheck } from '../../github/checks.ts';
import type { CheckRunOutput } from '../../report/check-run.ts';

// The rule of which check run stands. A check run belongs to a commit, not to a pull request, and GitHub goes by the
// newest. It lets `neutral` and `skipped` merge. Without this rule an error, a cancelled command, or anyone's second
// pull request on the same commit would clear a red check.

/** What is known of a commit when a run is about to write its check run. */
export interface CheckFacts {
  /** The App's check runs on the commit, newest first. */
  posted: PostedCheck[];
  /** The run that is writing. */
  runId: string;
  /** Whether the newest check run was made for another pull request. */
  newestIsForeign: boolean;
  /** Whether this run is here because its pull request was given another base. */
  retargeted: boolean;
  /** A failure that this run has established, and may not have posted. */
  ownFailure?: CheckRunOutput;
}

/**
 * What a result rests on.
 * - `verdict`: the checks ran and judged the commit.
 * - `attempt`: a run tried, and met an error or could not judge it.
 * - `skip`: the commit was passed over, as a draft is, or its run became pointless.
 * - `cancel`: a person stopped the run.
 */
export type Basis = 'verdict' | 'attempt' | 'skip' | 'cancel';

/** No `result` means in progress, and no `id` a new check run. */
export type CheckWrite = { id?: undefined; result?: CheckRunOutput } | { id: number; result: CheckRunOutput };

const CARRIED = 'A later run reached no verdict on this commit, so this result stands.\n\n';

const ownCheck = ({ posted, runId }: CheckFacts) => posted.find((check) => check.runId === runId);

/** The writes that show a run as under way. */
export function writesToStart(facts: CheckFacts): CheckWrite[] {
  return ownCheck(facts) ? [] : [{}];
}

/** The writes that end a run's check run. Only a verdict replaces a failure, and no check run is left in progress. */
export function writesToFinish(facts: CheckFacts, wanted: CheckRunOutput, basis: Basis): CheckWrite[] {
  const own = ownCheck(facts);
  const [newest] = facts.posted;
  const result = basis === 'verdict' || wanted.conclusion === 'failure' ? wanted : withoutVerdict(facts, wanted, basis);
  if (!result) return own?.conclusion === null ? [{ id: own.id, result: wanted }] : [];
  if (!own) return [{ result }];
  const isShown = (['conclusion', 'title', 'summary'] as const).every((key) => own[key] === result[key]);
  // Runs for two pull requests can end in another order than they began. One still in progress will find this failure.
  const isHidden =
    result.conclusion === 'failure' && newest?.conclusion && newest !== own && newest.conclusion !== 'failure';
  return [...(isShown ? [] : [{ id: own.id, result }]), ...(isHidden ? [{ result }] : [])];
}

/** The result that a run with no verdict must show, or nothing if what is there stands. */
function withoutVerdict(facts: CheckFacts, wanted: CheckRunOutput, basis: Basis): CheckRunOutput | undefined {
  const { posted, ownFailure } = facts;
  const own = ownCheck(facts);
  if (own?.conclusion === 'failure') return undefined;
  if (ownFailure) return ownFailure;
  const last = posted.find(({ conclusion }) => conclusion !== null);
  if (last?.conclusion === 'failure') {
    if (!own && last === posted[0]) return undefined;
    return { conclusion: 'failure', title: last.title, summary: CARRIED + last.summary.replace(CARRIED, '') };
  }
  if (basis === 'attempt') return wanted;
  if (basis === 'cancel' ? standing(facts) : isDecided(facts)) return undefined;
  const holdsBack = posted.find(({ conclusion }) => conclusion !== 'cancelled')?.conclusion;
  return wanted.conclusion === 'skipped' && (holdsBack === null || holdsBack === 'action_required')
    ? undefined
    : wanted;
}

/** How the newest check run ended, unless it is a pass against the base that the pull request has left. */
function standing({ posted: [newest], newestIsForeign, retargeted }: CheckFacts): string | undefined {
  if (!newest) return undefined;
  if (!newest.conclusion) return newestIsForeign ? 'under way' : undefined;
  return newest.conclusion === 'success' && retargeted && !newestIsForeign ? undefined : newest.conclusion;
}

const isDecided = (facts: CheckFacts) => ['success', 'failure', 'under way'].includes(standing(facts) ?? '');

/**
 * Whether another run has given the commit a verdict, or is about to. A run that executes nothing can then add nothing.
 */
export const isDecidedElsewhere = (facts: CheckFacts) => !ownCheck(facts) && isDecided(facts);
