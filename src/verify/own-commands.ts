import { digest } from '../ecosystems/shared/tree.ts';
import { type InstallSource, keepsFolder, linkSteps } from '../environment/install-source.ts';
import { withMovedFiles } from '../environment/moved-paths.ts';
import { type Check, withPrerequisites } from '../environment/parts.ts';
import { ownInterpreters, toolchainRequests } from '../environment/requests.ts';
import { isBroken } from '../environment/runs.ts';
import { allFinished, type Session } from '../environment/session.ts';
import { commandKey, uniquelyNamed } from '../environment/sources/declared-checks.ts';
import type { Change } from '../workspace/repository.ts';
import type { ProvidedBase } from './base-environment.ts';
import { type Findings, mergeFindings } from './judge/findings.ts';
import { judgeOwnSetup } from './judge/fresh-checks.ts';
import type { Attempts } from './judge/judge.ts';
import { judgeNewlyLeftOut } from './judge/missing-checks.ts';
import { toOutcomes } from './judge/outcome.ts';
import { checkKey, findCommandChanges, findRenamedScripts, judgeOwnCommands } from './judge/own-commands.ts';
import { judgeMissingLockfiles } from './judge/setup.ts';
import { judgeDropped } from './judge/unrun.ts';
import { runBesideHead } from './states/beside-head.ts';
import type { Attempt } from './states/result.ts';

/** The checks that judge a change, and what choosing them showed. */
export interface ChosenChecks {
  checks: Check[];
  /** The base's own, which are the ones to run its tests with. */
  ofBase: Check[];
  /** The change's commands that were shown to weaken nothing. */
  harmless: Check[];
  findings: Findings;
  attempts: Attempt[];
}

/**
 * The base's checks, unless the change adds or alters a command. Then its version runs on head beside the base's, in a
 * checkout of its own, and takes that one's place only where it is shown to do no less.
 */
export async function chooseChecks(
  session: Session,
  provided: ProvidedBase,
  head: InstallSource,
  changed: Change[],
): Promise<ChosenChecks> {
  const { base, provisioner } = provided;
  const { known, own } = await provided.ownSource(head);
  const sides = { base: base.tree, head: head.tree };
  const dropped = base.environment.checks.filter((check) => !keepsFolder(check, base, head));
  const kept = base.environment.checks
    .filter((check) => !dropped.includes(check))
    .map((check) => withMovedFiles(check, own.environment.checks, changed));
  const chosen: ChosenChecks = {
    checks: kept,
    ofBase: kept,
    harmless: findRenamedScripts(known, own.environment),
    findings: mergeFindings(
      judgeDropped(dropped),
      judgeMissingLockfiles(known, own.environment),
      judgeNewlyLeftOut(known, own.environment),
    ),
    attempts: [],
  };
  const all = [...own.environment.checks, ...own.environment.spare];
  const changes = findCommandChanges(kept, known, own.environment, dropped);
  if (changes.fresh.length === 0) return chosen;
  const onBase = await provided.baseline(changes.gone.map(({ name }) => name));
  if (onBase[0].setup.some(isBroken)) return chosen;

  const interpreters = ownInterpreters(toolchainRequests(own.environment), toolchainRequests(known));
  async function run(source: InstallSource, checks: Check[], wanted: Check[], label: string): Promise<Attempts> {
    const link = source === head ? linkSteps(base, head) : source.environment.link;
    const providing = source === head ? provisioner : await provisioner.withInterpreters(interpreters);
    const { results, attempts } = await runBesideHead(session, providing, { source, link, checks, wanted, label });
    chosen.attempts.push(...attempts);
    return results;
  }

  const altered = changes.gone.filter(({ kind }) => changes.fresh.some((check) => check.kind === kind));
  const [gone, fresh] = await allFinished([
    run(head, kept, altered, "the base's command"),
    run(own, all, changes.fresh, "the change's command"),
  ]);
  const outcomes = { base: toOutcomes(...onBase), gone: toOutcomes(...gone), fresh: toOutcomes(...fresh) };
  const { replaced, added, harmless, findings } = judgeOwnCommands(changes, outcomes, sides, provided.host.unmet);
  // The other states are set up as the base says, which may not provide for a new suite.
  const sharesSetup = setupDigest(own) === setupDigest(head);
  const checks = kept.map((check) => {
    const other = replaced.get(check);
    const { name, required, needs, job, separate } = check;
    return other ? { ...other, name, required, needs, job, separate } : check;
  });
  const key = (check: Check) => (check.kind === 'test' ? checkKey(check) : commandKey(check));
  const isAbsent = (check: Check) => !checks.some((other) => key(other) === key(check));
  const joining = sharesSetup
    ? withPrerequisites(
        all,
        added.map(({ name }) => name),
      ).filter(isAbsent)
    : [];
  return {
    ...chosen,
    checks: [...checks, ...uniquelyNamed(joining, checks)],
    harmless: [...chosen.harmless, ...harmless],
    findings: mergeFindings(chosen.findings, findings, sharesSetup ? {} : judgeOwnSetup(fresh[0])),
  };
}

function setupDigest({ environment: { projects, separate = {} } }: InstallSource): string {
  const all = [projects, ...Object.values(separate).map((own) => own.projects)].flat();
  return digest(all.flatMap(({ install, link }) => [install ?? [], link].flat()));
}
