import { UserError } from '../config/user-error.ts';
import { userGit } from './user-git.ts';

/** What a default branch is most often called. */
export const USUAL_NAMES = ['main', 'master', 'trunk', 'develop'];

/** The branch that work in a clone is to be merged into: the remote's default, or else the one with a usual name. */
export async function findDefaultBranch(root: string): Promise<string> {
  const format = '--format=%(refname) %(symref:short) %(HEAD)';
  const refs = (await userGit(root, ['for-each-ref', format, 'refs/heads', 'refs/remotes'])).split('\n').map((line) => {
    const [name = '', target, mark] = line.split(' ');
    return { name, target, isCurrent: mark === '*' };
  });
  const find = (name: string) => refs.find((ref) => ref.name === name);
  // In a fork, `origin` is the user's own copy.
  const declared = find('refs/remotes/upstream/HEAD')?.target || find('refs/remotes/origin/HEAD')?.target;
  if (declared) return declared;
  for (const name of USUAL_NAMES) {
    if (find(`refs/remotes/origin/${name}`)) return `origin/${name}`;
    if (find(`refs/heads/${name}`)) return name;
  }
  const branches = refs.filter(({ name }) => name.startsWith('refs/heads/'));
  const [only, another] = branches.length > 1 ? branches.filter(({ isCurrent }) => !isCurrent) : branches;
  if (only && !another) return only.name.slice('refs/heads/'.length);
  throw new UserError(
    'It is not clear which branch is the default one here.',
    'Name it with --base, or run `git remote set-head origin --auto` once.',
  );
}

/**
 * What GitHub calls the branch that a revision names. Nothing for a commit, or for a branch other than `main` that only this
 * clone has: workflows that are kept to some branches would be passed over for a name that they were never meant for.
 */
export async function findBranchName(root: string, revision: string): Promise<string | undefined> {
  const remote = await userGit(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/remotes']);
  const wanted = revision.replace(/^refs\/(heads|remotes)\//, '');
  const nameOf = (ref: string) => ref.slice(ref.indexOf('/') + 1);
  const ref = remote.split('\n').find((one) => one && nameOf(one) !== 'HEAD' && [one, nameOf(one)].includes(wanted));
  return ref ? nameOf(ref) : wanted === 'main' ? wanted : undefined;
}
