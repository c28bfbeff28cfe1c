import { syntaxFor } from '../ecosystems/index.ts';
import type { Flag } from '../policy/flag.ts';
import { type ChangedFile, fileName } from '../text/lines.ts';
import { count } from '../text/strings.ts';
import { lfsMatcher, parsePointer } from '../workspace/external/lfs-pointers.ts';
import type { MissingContent } from '../workspace/external/sources.ts';
import type { Repository } from '../workspace/repository.ts';
import { type Findings, listSome, mergeFindings } from './judge/findings.ts';

/** Prose and git's own settings, which no check is expected to read. */
export const NOT_CHECKED = /\.(md|mdx|rst|adoc)$|(^|\/)\.git(modules|attributes)$/i;

/** A parser that refuses a pointer often quotes only its start. */
const POINTER = /git-lfs\.github\.com|version ht/;

const ABSENT: Record<MissingContent['kind'], string> = {
  lfs: 'The checks saw only the Git LFS pointer of',
  submodule: 'A submodule was not checked out:',
  file: 'A file was not checked out:',
};

/** The submodules and files that each side's checkouts lacked. */
export type AbsentContent = Record<'base' | 'head', MissingContent[]>;

/**
 * Amends `findings` for the content that the checks did not have. It is named. Where a result may be its doing, the change
 * is neither blamed nor proven.
 */
export function allowForAbsentContent(findings: Findings, absent: AbsentContent, files: ChangedFile[]): Findings {
  const onBase = new Set(absent.base.map(({ path }) => path));
  const onHead = new Set(absent.head.map(({ path }) => path));
  const unseen = files.filter(({ path }) => onHead.has(path));
  // The states would differ in what they were given, and not only in what the change does.
  const isOneSided = files.some(
    ({ path, status, from = path }) =>
      (status === 'modified' || status === 'renamed') && onBase.has(from) !== onHead.has(path),
  );
  const isAllUnseen = unseen.length > 0 && files.every((file) => unseen.includes(file) || NOT_CHECKED.test(file.path));
  const isNamed = (asset: string) =>
    files.some(({ path, after }) => syntaxFor(path) && after.includes(fileName(asset)));
  const isNeeded = ({ message = '' }: Findings['broken'][number]) =>
    unseen.length > 0 ||
    absent.head.some(
      ({ kind, path }) => message.includes(path) || (kind === 'lfs' && (POINTER.test(message) || isNamed(path))),
    );
  const excused = findings.broken.filter(isNeeded);
  const excusedChecks = unseen.length > 0 ? findings.failures : [];

  const sentences = [
    ...describeAbsent([...absent.head, ...absent.base.filter(({ path }) => !onHead.has(path))]),
    ...(unseen.length > 0
      ? [`No check saw what this change does to ${listSome(unseen.map(({ path }) => path))}.`]
      : []),
  ];
  const failing = [
    ...(excused.length > 0
      ? [
          `${count(excused.length, 'test fails', 'tests fail')} on head, perhaps only for want of that content: ${listSome(excused.map(({ name }) => name))}.`,
        ]
      : []),
    ...excusedChecks,
  ];
  const isUndecided = isOneSided || isAllUnseen || failing.length > 0;
  return mergeFindings(
    {
      ...findings,
      broken: findings.broken.filter((test) => !excused.includes(test)),
      failures: findings.failures.filter((failure) => !excusedChecks.includes(failure)),
    },
    isUndecided ? { gaps: [...sentences, ...failing] } : { notVerified: sentences },
  );
}

/** One sentence for each cause. */
function describeAbsent(absent: MissingContent[]): string[] {
  return [...Map.groupBy(absent, ({ kind, why }) => kind + why).values()].flatMap((group) => {
    const [first] = group;
    return first ? `${ABSENT[first.kind]} ${listSome(group.map(({ path }) => path))}. ${first.why}` : [];
  });
}

/** Files that belong in Git LFS and were committed as they are, which is all that a git without the filter can do. */
export async function noteLfsBypassed(repository: Repository, head: string, files: ChangedFile[]): Promise<Flag[]> {
  const isInLfs = await lfsMatcher(repository, await repository.entries(head));
  const message = 'This file belongs in Git LFS, yet its content is committed in place of a pointer.';
  return files
    .filter(
      ({ status, type, after }) => status !== 'deleted' && (type === 'binary' || (type === 'text' && after !== '')),
    )
    .filter(({ path, after }) => !parsePointer(after) && isInLfs(path))
    .map(({ path }) => ({ kind: 'lfs-bypassed', message, path }));
}
