import type { ChangedFile } from '../policy/changed-file.ts';
import { noteChanges } from '../policy/notes.ts';
import type { Change } from '../workspace/repository.ts';
import { judgeAbsentContent, noteLfsBypassed } from './absent-content.ts';
import { flagBrokenConfig } from './broken-config.ts';
import type { Project } from './detect/project.ts';
import type { Recipe } from './detect/recipe.ts';
import type { CheckRun, Evidence } from './evidence.ts';
import { mapCriteria } from './judge/claims.ts';
import { type Findings, gather } from './judge/findings.ts';
import type { Outcomes } from './judge/outcome.ts';
import { verdictOf } from './judge/verdict.ts';
import type { Session } from './session.ts';
import { type Machine, versionWarnings } from './setup/toolchains.ts';
import type { Attempt } from './states/result.ts';
import { findTampering } from './tampering/find.ts';
import { judgeUnreached } from './unreached.ts';
import type { Claim } from './verifier-contract.ts';

const STATE_ORDER = ['base', 'before', 'head', 'guard'];

/** What is known of a change without running it. */
interface Background {
  claim: Claim;
  revisions: Pick<Evidence, 'base' | 'head'>;
  recipe: Recipe;
  /** The head's tree. */
  project: Project;
  toolchains: Machine['found'];
  changes: Change[];
  files: ChangedFile[];
}

export interface Results {
  findings: Findings;
  head: Outcomes;
  attempts: Attempt[];
}

export async function assemble(session: Session, background: Background, results: Results): Promise<Evidence> {
  const { claim, recipe, toolchains, files } = background;
  const { confined } = session.bench.sandbox;
  const criteria = mapCriteria(claim.criteria, results.head);
  const findings = gather(
    await findTampering(files, recipe.checks, session.signal),
    { flags: await flagBrokenConfig(session.repository, claim.head, files) },
    results.findings,
    { flags: claim.flags ?? [] },
    withoutTests(recipe),
    {
      notVerified: [
        ...criteria.flatMap(({ criterion, tests }) => (tests.length > 0 ? [] : `No passing test covers: ${criterion}`)),
        ...versionWarnings(toolchains),
        ...(confined
          ? []
          : ['The operator turned the sandbox off, so the code under test could reach the verifier itself.']),
      ],
    },
    judgeAbsentContent(background.project, files),
    judgeUnreached({ project: background.project, files, configured: recipe.configured }, results.head),
  );
  const { fixed, broken, alreadyFailing, flaky, noLongerRun, flags, notVerified } = findings;
  return {
    version: 1,
    ...verdictOf(findings),
    ...background.revisions,
    changes: background.changes.map(({ path, status, before, binary, added, removed }) => ({
      path,
      status,
      ...(status === 'renamed' && before && { from: before.path }),
      binary,
      added,
      removed,
    })),
    runs: runsOf(results.attempts),
    tests: { fixed, broken, alreadyFailing, flaky, noLongerRun },
    flags,
    notes: [
      ...(await noteChanges(files, [...session.config.protected, ...session.config.context])),
      ...noteLfsBypassed(background.project, files),
    ],
    criteria,
    notVerified,
    toolchains,
    sandboxed: confined,
  };
}

/** A maintainer may choose to check without tests; detection may not choose it for them. */
function withoutTests({ checks, configured }: Recipe): Partial<Findings> {
  if (checks.length === 0 || checks.some(({ kind }) => kind === 'test')) return {};
  return configured
    ? { notVerified: ['None of the configured checks runs tests.'] }
    : { gaps: ['No test command was found on the base. Name one under "checks:" in .github/agent.yml.'] };
}

/** States share an install, which is listed once. */
function runsOf(attempts: Attempt[]): CheckRun[] {
  const seen = new Set<string>();
  return attempts
    .flatMap(({ setup, checks }) => [...setup, ...checks].map(({ run }) => run))
    .filter((run) => {
      const key = JSON.stringify([run.state, run.command, run.durationMs, run.logDigest]);
      return run.kind !== 'setup' || (!seen.has(key) && seen.add(key));
    })
    .sort((one, other) => STATE_ORDER.indexOf(one.state) - STATE_ORDER.indexOf(other.state));
}
