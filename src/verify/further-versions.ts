import { type InstallSource, linkSteps } from '../environment/install-source.ts';
import { type Check, isPreparation } from '../environment/parts.ts';
import { withFurtherVersions } from '../environment/raised-versions.ts';
import { isBroken } from '../environment/runs.ts';
import type { Session } from '../environment/session.ts';
import type { ProvidedBase } from './base-environment.ts';
import type { RunResults } from './evidence-builder.ts';
import { mergeFindings } from './judge/findings.ts';
import { judgeFresh, judgeOwnSetup } from './judge/fresh-checks.ts';
import { isHealthy, toOutcomes } from './judge/outcome.ts';
import { decideVerdict } from './judge/verdict.ts';
import { runBesideHead } from './states/beside-head.ts';

/**
 * Runs head's suites and builds once more with the versions that a change raises while it still promises the old ones. That can only
 * add findings: the checks that judge the change keep the old versions.
 */
export async function tryFurtherVersions(
  session: Session,
  { base, provisioner, further = [] }: ProvidedBase,
  { head, checks: judging }: { head: InstallSource; checks: Check[] },
  results: RunResults,
): Promise<RunResults> {
  const checks = judging.map((check) => withFurtherVersions(check, further));
  const isAsked = (check: Check) =>
    (check.kind === 'test' || isPreparation(check)) && !check.advisory && !check.housekeeping;
  const wanted = checks.filter(
    (check) => !judging.includes(check) && isAsked(check) && isHealthy(results.head.get(check.name)),
  );
  if (wanted.length === 0 || decideVerdict(results.findings).verdict === 'failed') return results;

  const raised = await provisioner.withInterpreters(further, {
    ...base,
    environment: { ...base.environment, checks, spare: [] },
  });
  const { unmet, notes } = await raised.withShortfalls(checks);
  const label = further.map(({ name, version }) => `${name} ${version}`).join(', ');
  const ran = await runBesideHead(session, raised, {
    source: head,
    link: linkSteps(base, head),
    checks,
    wanted,
    label,
  });
  const [first] = ran.results;
  const outcomes = toOutcomes(...ran.results);
  const found = wanted.map((check) => {
    const { name } = check;
    const now = outcomes.get(name);
    if (!now || first.setup.some(isBroken)) return {};
    return judgeFresh(`The check "${name}" with ${label}`, check, { now, was: results.head.get(name) }, unmet);
  });
  return {
    ...results,
    findings: mergeFindings(results.findings, judgeOwnSetup(first), ...found, { notVerified: notes }),
    attempts: [...results.attempts, ...ran.attempts],
  };
}
