import type { FileDiff } from '../../review/diff.ts';
import { followUp } from '../../review/follow-up.ts';
import type { EarlierFinding, RecordedFinding, Review } from '../../review/record.ts';
import type { ReproContext } from '../../review/repro.ts';
import type { Evidence } from '../../verify/evidence.ts';
import type { PipelineContext } from '../context.ts';

/** A verification that is still under way. */
export interface RunningChecks {
  head: { commit: string };
  pending: Promise<Evidence>;
}

/** What the runtime knows of a commit under review. */
export interface Facts {
  /** Absent while the checks run. Until then no repro is run, of an earlier finding or a new one. */
  evidence: Evidence | undefined;
  reproContext: ReproContext;
  /** Every earlier finding, brought up to this commit. */
  followed: RecordedFinding[];
  /** Those that a new finding must not repeat. */
  earlier: EarlierFinding[];
}

/** The facts, during the checks and after them. */
export interface Briefing {
  /** Waits for nothing. It throws once the verification has. */
  latest(): Promise<Facts>;
  complete: Promise<Facts>;
}

/** Follows up earlier findings: by their lines at once, and by their repros when the checks have ended. */
export async function openBriefing(
  pipeline: PipelineContext,
  checks: Evidence | RunningChecks,
  { earlier: last, mayRun, unposted }: { earlier?: Review; mayRun: boolean; unposted?: string[] },
  files: FileDiff[],
): Promise<Briefing> {
  async function gather(evidence?: Evidence): Promise<Facts> {
    const { repository, verifier, base } = pipeline;
    const reproContext = { repository, verifier, base, head: checks.head.commit, flags: evidence?.flags ?? [] };
    const all = await followUp(reproContext, last?.findings ?? [], files, mayRun && evidence !== undefined);
    return {
      evidence,
      reproContext,
      followed: all.map(({ finding }) => finding),
      earlier: all.filter(({ finding }) => finding.state !== 'fixed' || !unposted?.includes(finding.id)),
    };
  }

  const first = await gather('pending' in checks ? undefined : checks);
  const complete = 'pending' in checks ? pipeline.inBackground(checks.pending.then(gather)) : Promise.resolve(first);
  return { complete, latest: () => Promise.race([complete, first]) };
}
