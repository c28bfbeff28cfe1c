// A script can put other code in the place of what its job checked out.
import { USUAL_NAMES } from '../../../../workspace/default-branch.ts';
import type { StepCommand } from './step-commands.ts';

const MOVES = /^(git (checkout|switch|merge|pull|reset --hard)|gh pr checkout) /;
const EARLIER = /^origin\/HEAD$|^HEAD[~^]1?$/;

/**
 * Whether the base's code lies at the root after a command, given whether it did before. Any revision that is not plainly the
 * base's is taken to lead back to the pull request.
 */
export function isOnBaseAfter(wasOnBase: boolean, { argv, cwd }: StepCommand, branch: string | undefined): boolean {
  if (cwd !== '' || !MOVES.test(argv.join(' '))) return wasOnBase;
  const end = argv.includes('--') ? argv.indexOf('--') : undefined;
  const words = argv
    .slice(2, end)
    .filter((word, at, all) => !word.startsWith('-') && !/^-[bBcC]$/.test(all[at - 1] ?? ''));
  const [revision = argv.includes('-') ? '-' : undefined, ...paths] = [...words, ...(end ? argv.slice(end + 1) : [])];
  const isPart = argv[1] === 'checkout' && argv[0] === 'git' && paths.some((path) => path !== '.');
  if (!revision || isPart || (end === 2 && words.length === 0) || /^\.$|\.[a-z]+$/.test(revision)) return wasOnBase;
  const name = revision.replace(/^origin\/|[{}]/g, '');
  const isBase = EARLIER.test(revision) || [...USUAL_NAMES, branch, '$GITHUB_BASE_REF'].includes(name);
  return /^(merge|pull)$/.test(argv[1] ?? '') ? wasOnBase && isBase : isBase;
}
