import { USUAL_NAMES } from './default-branch.ts';
import type { Repository } from './repository.ts';

/**
 * Gives a workspace the refs by which a workflow's scripts know the branch that a change is for, as in
 * `git diff origin/main...HEAD`. Without them such a check finds no file, and passes.
 */
export async function writeBaseRefs({ git }: Repository, commit: string, branch: string | undefined): Promise<void> {
  const names = branch ? [branch] : USUAL_NAMES;
  const refs = names.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/origin/${name}`]);
  await git.text(['update-ref', '--stdin'], { input: refs.map((ref) => `update ${ref} ${commit}\n`).join('') });
  // Only packed refs reach JGit before version 7.
  await git.text(['pack-refs', '--all']);
  await git.text(['symbolic-ref', 'refs/remotes/origin/HEAD', `refs/remotes/origin/${names[0]}`]);
}
