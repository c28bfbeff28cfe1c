import { isProductFolder, makesProject } from '../../ecosystems/projects.ts';
import { parentFolder } from '../../ecosystems/shared/folders.ts';
import type { Environment } from '../../environment/environment.ts';
import { describeLeftOut } from '../../environment/left-out.ts';
import type { Omission } from '../../environment/parts.ts';
import { isSample } from '../../policy/file-roles.ts';
import { type ChangedFile, fileName } from '../../text/lines.ts';
import { NOT_CHECKED } from '../absent-content.ts';
import { type Findings, listSome } from './findings.ts';

type Found = Pick<Environment, 'checks' | 'configured' | 'leftOut'>;

const REMEDY =
  'Name a test command under "checks:" in .github/agent.yml. That file counts once it is on the base, and --config tries it now.';

/** Why a base has no check at all. `paths` are its files. */
export function explainNoChecks(environment: Found, paths: string[]): string {
  if (environment.configured) return `No checks were found on the base: the configuration lists none. ${REMEDY}`;
  return `No checks were found on the base: ${explainSearch(environment, paths)} ${REMEDY}`;
}

/** A maintainer may choose to check without tests. Detection may not choose it for them, unless only prose changes. */
export function judgeMissingTests(environment: Found, paths: string[], files: ChangedFile[]): Partial<Findings> {
  const { checks, configured } = environment;
  if (checks.length === 0 || checks.some(({ kind }) => kind === 'test')) return {};
  if (configured) return { notVerified: ['None of the configured checks runs tests.'] };
  const sentence = `No test command was found on the base: ${explainSearch(environment, paths)} ${REMEDY}`;
  const isProse =
    files.length > 0 && files.every(({ path, from = path }) => NOT_CHECKED.test(path) && NOT_CHECKED.test(from));
  return { [isProse ? 'notVerified' : 'gaps']: [sentence] };
}

/** Names the checks that a change adds to its workflows, and that cannot run here. The base's are named already. */
export function judgeNewlyLeftOut(known: Found, own: Found): Partial<Findings> {
  const key = ({ name, reason, from }: Omission) => JSON.stringify([name, reason, from?.path]);
  const onBase = new Set(known.leftOut.filter(({ isCheck }) => isCheck).map(key));
  return { notVerified: describeLeftOut(own.leftOut.filter((one) => !onBase.has(key(one)))) };
}

/** What each source of commands lacked. */
function explainSearch({ leftOut }: Found, paths: string[]): string {
  const manifests = paths.filter((path) => makesProject(fileName(path)) && !isSample(path));
  const read = manifests.filter((path) => isProductFolder(parentFolder(path)));
  const inManifests =
    read.length > 0
      ? `no test command follows from ${listSome(read)}`
      : manifests.length > 0
        ? `it has manifests only in folders of docs, examples or tests (${listSome(manifests)})`
        : 'it has no manifest that Patchproof knows';
  const skipped = describeLeftOut(leftOut);
  return skipped.length > 0
    ? `${inManifests}, and what its CI checks cannot run here. ${skipped.slice(0, 2).join(' ')}`
    : `${inManifests}, and no workflow runs one on pull requests.`;
}
