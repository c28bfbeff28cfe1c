import { ConfigError, isConfigPath } from '../config/repository-file.ts';
import { installNotes } from '../ecosystems/shared/project.ts';
import type { Tree } from '../ecosystems/shared/tree.ts';
import type { Check, Environment } from '../environment/environment.ts';
import { describeLeftOut } from '../environment/left-out.ts';
import { type EnvironmentItem, listEnvironment } from '../environment/listing.ts';
import { readTree } from '../environment/read-tree.ts';
import type { Session } from '../environment/session.ts';
import type { Destination } from '../environment/sources/workflows/jobs.ts';
import { findWeakenedWorkflows, steersWorkflows } from '../environment/sources/workflows/weakening/find.ts';
import type { HostToolchains } from '../environment/toolchains.ts';
import type { Flag } from '../policy/flag.ts';
import { noteChanges } from '../policy/notes.ts';
import type { ChangedFile } from '../text/lines.ts';
import type { Change, Repository } from '../workspace/repository.ts';
import { tryConfig } from '../workspace/settings-files.ts';
import { type AbsentContent, allowForAbsentContent, noteLfsBypassed } from './absent-content.ts';
import type { CheckRun, Evidence } from './evidence.ts';
import { mapCriteria, uncovered } from './judge/claims.ts';
import { type Findings, mergeFindings } from './judge/findings.ts';
import { judgeMissingTests } from './judge/missing-checks.ts';
import type { CheckOutcomes } from './judge/outcome.ts';
import { isExplained } from './judge/own-commands.ts';
import { unreachedFiles } from './judge/unreached-files.ts';
import { decideVerdict } from './judge/verdict.ts';
import type { Attempt } from './states/result.ts';
import { findTampering } from './tampering/find.ts';
import { judgeUnreached } from './unreached.ts';
import type { Claim } from './verifier-contract.ts';

const STATE_ORDER = ['base', 'before', 'head', 'guard'];

/** What is known of a change without running it. */
interface ChangeFacts {
  claim: Claim;
  revisions: Pick<Evidence, 'base' | 'head'>;
  destination: Destination;
  environment: Environment;
  /** The whole of it, with the parts that this change cannot affect. */
  found: Environment;
  /** The head's tree. */
  tree: Tree;
  toolchains: Pick<HostToolchains, 'found' | 'notes'>;
  /** The change's own commands that were shown to weaken nothing. */
  harmless: Check[];
  /** The base's commands that gave way to the change's. */
  replaced: Check[];
  changes: Change[];
  files: ChangedFile[];
  absent: AbsentContent;
}

/** What running a change showed. */
export interface RunResults {
  findings: Findings;
  head: CheckOutcomes;
  attempts: Attempt[];
  /** How the application is started, and the pictures that it gave. */
  application?: EnvironmentItem[];
  screens?: Evidence['screens'];
}

/** Joins what was run with what the diff shows, and decides the verdict. */
export async function buildEvidence(session: Session, facts: ChangeFacts, results: RunResults): Promise<Evidence> {
  const { claim, environment, toolchains, files } = facts;
  const { confined } = session.executionHost.sandbox;
  const unread = session.config.origin?.unread;
  const criteria = mapCriteria(claim.criteria, results.head);
  const tampering = mergeFindings(
    await findTampering(files, [...environment.checks, ...facts.replaced], session.signal),
  );
  const findings = mergeFindings(
    { ...tampering, flags: tampering.flags.filter((flag) => !isExplained(flag, facts.harmless)) },
    { flags: await flagBrokenConfig(session.repository, claim.head, files) },
    { flags: await flagWeakenedWorkflows(session.repository, facts) },
    allowForAbsentContent(results.findings, facts.absent, files),
    { flags: claim.flags ?? [] },
    judgeMissingTests(environment, facts.tree.paths, files),
    {
      notVerified: [
        ...(unread ? [`The settings in \`${unread}\` could not be read from here, so they were not applied.`] : []),
        ...uncovered(claim.criteria, results.head).map((criterion) => `No passing test covers: ${criterion}`),
        ...describeLeftOut(environment.leftOut),
        ...new Set(results.attempts.flatMap(({ setup }) => setup.flatMap(({ log }) => installNotes(log)))),
        ...toolchains.notes,
        ...(confined
          ? []
          : ['The operator turned the sandbox off, so the code under test could reach the verifier itself.']),
      ],
    },
    { notVerified: claim.isProposed ? unreachedFiles(facts.tree.paths, results.head) : [] },
    judgeUnreached({ tree: facts.tree, files, configured: environment.configured }, results.head),
  );
  const { fixed, broken, alreadyFailing, flaky, noLongerRun, flags, notVerified, discounted, unproven, coverage } =
    findings;
  return {
    version: 1,
    ...decideVerdict(findings),
    ...facts.revisions,
    changes: listChanges(facts.changes),
    runs: listRuns(results.attempts),
    tests: { fixed, broken, alreadyFailing, flaky, noLongerRun },
    ...(discounted.length > 0 && { discounted }),
    ...(unproven.length > 0 && { unproven }),
    ...(coverage[0] && { coverage: coverage[0] }),
    ...(results.screens && { screens: results.screens }),
    flags,
    notes: [
      ...findings.notes,
      ...(await noteChanges(files, [...session.config.protected, ...session.config.context])),
      ...(await noteLfsBypassed(session.repository, claim.head, files)),
    ],
    criteria,
    notVerified,
    toolchains: toolchains.found,
    environment: [...listEnvironment(facts.found, session.config), ...(results.application ?? [])],
    ...(session.config.origin && { configuration: session.config.origin }),
    sandboxed: confined,
  };
}

/** Changed files as the evidence lists them. */
export function listChanges(changes: Change[]): Evidence['changes'] {
  return changes.map(({ path, status, before, binary, added, removed }) => ({
    path,
    status,
    ...(status === 'renamed' && before && { from: before.path }),
    binary,
    added,
    removed,
  }));
}

/** States share an install, which is listed once. */
function listRuns(attempts: Attempt[]): CheckRun[] {
  const seen = new Set<string>();
  return attempts
    .flatMap(({ setup, checks }) => [...setup, ...checks].map(({ run }) => run))
    .filter((run) => {
      const key = JSON.stringify([run.state, run.name, run.command, run.durationMs, run.logDigest]);
      return run.kind !== 'setup' || (!seen.has(key) && seen.add(key));
    })
    .sort((one, other) => STATE_ORDER.indexOf(one.state) - STATE_ORDER.indexOf(other.state));
}

async function flagWeakenedWorkflows(repository: Repository, facts: ChangeFacts): Promise<Flag[]> {
  const { files, revisions, tree, destination } = facts;
  if (!files.some(({ path, from = path }) => steersWorkflows(path) || steersWorkflows(from))) return [];
  return findWeakenedWorkflows(await readTree(repository, revisions.base.commit), tree, destination);
}

/** A change is judged by the merged configuration, so no check would show that it leaves an invalid one behind. */
async function flagBrokenConfig(repository: Repository, head: string, files: ChangedFile[]): Promise<Flag[]> {
  const error = files.some(({ path }) => isConfigPath(path)) && (await tryConfig(repository, head));
  if (!(error instanceof ConfigError)) return [];
  return error.problems.map(({ line, message }) => ({
    kind: 'configuration-invalid',
    message: `Once merged, this would stop Patchproof here: ${message}`,
    path: error.file,
    ...(line && { line }),
  }));
}
