// A script can put the base's code in the place of what its job checked out.
import { USUAL_NAMES } from '../../../../workspace/default-branch.ts';

const EARLIER = /^origin\/HEAD$|^HEAD[~^]1?$/;

/**
 * Whether the base's code is checked out after a command that runs in the repository, given whether it was before. Any
 * revision that is not plainly the base's is taken to lead back to the pull request.
 */
export function isOnBaseAfter(wasOnBase: boolean, argv: string[], branch: string | undefined): boolean {
  if (argv.slice(0, 3).join(' ') === 'gh pr checkout') return false;
  const [program, verb = '', ...args] = argv;
  const revision = program === 'git' ? revisionTaken(verb, args) : undefined;
  if (!revision) return wasOnBase;
  const name = revision.replace(/^(origin|upstream)\/|[{}]/g, '');
  const isBase = EARLIER.test(revision) || [...USUAL_NAMES, branch, '$GITHUB_BASE_REF'].includes(name);
  return /^(merge|pull)$/.test(verb) ? wasOnBase && isBase : isBase;
}

/** The revision that a git command brings into the whole checkout, if it does. */
function revisionTaken(verb: string, args: string[]): string | undefined {
  const isOperand = (arg: string, at: number) => !/^-./.test(arg) && !/^-[bBcC]$/.test(args[at - 1] ?? '');
  const [first, ...rest] = args.filter(isOperand);
  if (verb === 'pull') return rest[0];
  if (verb === 'reset') return args.includes('--hard') && first !== 'HEAD' ? first : undefined;
  if (verb === 'merge' || verb === 'switch') return first;
  const isFile = args[0] === '--' || /^\.$|\.[a-z]+$/.test(first ?? '');
  return verb === 'checkout' && !isFile && rest.every((path) => path === '.') ? first : undefined;
}
