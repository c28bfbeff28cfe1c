import { createHash } from 'node:crypto';
import { readDiff } from '../review/diff.ts';
import type { Evidence } from '../verify/evidence.ts';
import { mergeFindings } from '../verify/judge/findings.ts';
import { decideVerdict } from '../verify/judge/verdict.ts';
import type { Repository } from '../workspace/repository.ts';
import type { Acceptance } from './task.ts';

/** That these fail can be the work of any part of the change, so their flags rest on all of it. */
const ABOUT_THE_WHOLE = ['old-test-fails'];

/** Binds each flag to the hunks of its file or, if it names no changed file, to those of the whole change. */
export async function bindFlags(repository: Repository, evidence: Evidence): Promise<Evidence> {
  if (evidence.flags.length === 0) return evidence;
  const files = await readDiff(repository, evidence.base.commit, evidence.head.commit);
  const flags = evidence.flags.map((flag) => {
    const own = files.filter(({ change }) => flag.path === change.path || flag.path === change.before?.path);
    const hunks = (own.length > 0 && !ABOUT_THE_WHOLE.includes(flag.kind) ? own : files).map(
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

/** The evidence with the accepted flags set aside. Only `flagged` can change by that: no failure or gap can be accepted. */
export function withAccepted(evidence: Evidence, acceptances: Acceptance[]): Evidence {
  const judged = evidence.flags.map((flag) => ({
    flag,
    by: acceptances.find(({ hunks }) => hunks === flag.hunks)?.by,
  }));
  const accepted = judged.flatMap(({ flag, by }) => (by ? { ...flag, by } : []));
  if (accepted.length === 0) return evidence;
  const flags = judged.flatMap(({ flag, by }) => (by ? [] : flag));
  return {
    ...evidence,
    ...(evidence.verdict === 'flagged' && decideVerdict(mergeFindings({ flags, fixed: evidence.tests.fixed }))),
    flags,
    accepted: [...(evidence.accepted ?? []), ...accepted],
  };
}
