import type { Pull } from './pulls.ts';

const OWN_BRANCH = /^patchproof[/-]issue-(\d+)(?:-\d+)?$/;

export function issueOfBranch(branch: string): number | undefined {
  const digits = OWN_BRANCH.exec(branch)?.[1];
  return digits ? Number(digits) : undefined;
}

/** The issue that a pull request is the App's answer to. A fork's branch of the same name is not the App's. */
export function ownIssue(pull: Pull, bot: string): number | undefined {
  return pull.author === bot && !pull.fromFork ? issueOfBranch(pull.branch) : undefined;
}

/** An issue and the pull request on its branch share a lane, so that only one run at a time works on them. */
export function laneOf(repositoryId: number, subject: number | Pull): string {
  if (typeof subject === 'number') return `${repositoryId}#${subject}`;
  return `${repositoryId}#${(subject.fromFork ? undefined : issueOfBranch(subject.branch)) ?? subject.number}`;
}
