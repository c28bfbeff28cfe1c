import { createHash } from 'node:crypto';
import { readDiff } from '../review/diff.ts';
import type { Evidence } from '../verify/evidence.ts';
import { mergeFindings } from '../verify/judge/findings.ts';
import { decideVerdict } from '../verify/judge/verdict.ts';
import { namesExpectations } from '../verify/tampering/planned-expectations.ts';
import type { Repository } from '../workspace/repository.ts';
import type { Acceptance, Task } from './task.ts';

/** Kinds of flag that any part of a change can cause, so that they are bound to all of it. */
const WHOLE_CHANGE_FLAGS = ['old-test-fails', 'fails-earlier'];

/**
 * Gives each flag a digest of the hunks of its file, or of the whole change if it names no changed file. A maintainer
 * accepts that digest, so an acceptance expires when the hunks change.
 */
export async function bindFlags(repository: Repository, evidence: Evidence): Promise<Evidence> {
  if (evidence.flags.length === 0) return evidence;
  const files = await readDiff(repository, evidence.base.commit, evidence.head.commit);
  const flags = evidence.flags.map((flag) => {
    const own = files.filter(({ change }) => flag.path === change.path || flag.path === change.before?.path);
    const hunks = (own.length > 0 && !WHOLE_CHANGE_FLAGS.includes(flag.kind) ? own : files).map(
      ({ header, pieces, change }) => [
        header,
        change.binary ? change.after?.oid : pieces.map(({ fingerprint }) => fingerprint),
      ],
    );
    const identity = JSON.stringify([flag.kind, flag.message, flag.path, hunks]);
    return { ...flag, hunks: createHash('sha256').update(identity).digest('hex').slice(0, 24) };
  });
  return { ...evidence, flags };
}

/**
 * Sets aside the flags that a maintainer accepted, or that say no more than a plan which one approved. Only the verdict
 * `flagged` can change by that: a failure cannot be accepted.
 */
export function withAccepted(evidence: Evidence, acceptances: Acceptance[], approval?: Task['approval']): Evidence {
  const judged = evidence.flags.map((flag) => ({
    flag,
    by:
      acceptances.find(({ hunks }) => hunks === flag.hunks)?.by ??
      (approval && namesExpectations(approval.plan, flag) ? approval.by : undefined),
  }));
  const accepted = judged.flatMap(({ flag, by }) => (by ? { ...flag, by } : []));
  if (accepted.length === 0) return evidence;
  const flags = judged.flatMap(({ flag, by }) => (by ? [] : flag));
  return {
    ...evidence,
    ...(evidence.verdict === 'flagged' &&
      decideVerdict(mergeFindings({ flags, fixed: evidence.tests.fixed, unproven: evidence.unproven ?? [] }))),
    flags,
    accepted: [...(evidence.accepted ?? []), ...accepted],
  };
}
