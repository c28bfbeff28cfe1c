import { UserError } from '../../config/user-error.ts';

// The rule of what may be pushed: nothing but the work's own commits, on top of the base and the branch as they are
// now.

/** The work cannot be published as things stand on GitHub, and only the model can do it again. */
export class Outdated extends UserError {
  constructor(cause: string) {
    super(cause, 'Another run will start from what is there now.');
  }
}

/** What is known of finished work and of its branch, just before or after a push. */
interface PlacementFacts {
  branch: string;
  /** Whether the work began from the base, rather than adding to a branch. */
  isNew: boolean;
  /** Whether a retry is publishing it, rather than the run that did it. */
  retried: boolean;
  /** Whether its commit was seen on the branch earlier. */
  pushed: boolean;
  /**
   * The branch's head is what the work `expected`, is its `commit`, is `past` that commit, has `moved` anywhere else,
   * or was `deleted`.
   */
  head: 'expected' | 'commit' | 'past' | 'moved' | 'deleted';
  /** The pull request that it is for. One that was closed after the work was shown in it is `rejected`. */
  pull: 'none' | 'open' | 'closed' | 'rejected';
  /** Whether the base branch holds the work's commit. */
  merged: boolean;
  /** Whether the base branch still holds the commit that the work was built on. */
  baseStands: boolean;
  /** Whether the work's branch holds that commit. */
  branchHoldsBase: boolean;
  /** Whether GitHub refused the work as a new branch, and the base has a later commit to try. */
  mustCatchUp: boolean;
  /** Whether a review since the work was done has found something, which the work's own review would replace. */
  hasNewFindings: boolean;
}

/**
 * Decides what becomes of finished work, and throws if it must not be published.
 * - `publish`: as it is.
 * - `reverify`: the same commit is verified again.
 * - `widen`: only a force-push could take commits off the branch, so they stay and the evidence is made to cover them.
 * - `replay`: its patch is applied to what is there now, and verified.
 */
export function decidePlacement(facts: PlacementFacts): 'publish' | 'reverify' | 'widen' | 'replay' {
  const { branch, isNew, retried, head, pull, baseStands } = facts;
  const landed = head === 'commit' || head === 'past';
  const moved = head === 'moved' || head === 'deleted';
  if (pull === 'rejected') throw new Outdated('The pull request that showed this work is closed.');
  if (pull === 'closed' && !retried) {
    const remedy = 'Reopen it if you want the work done.';
    throw new UserError('The pull request was closed during this run, so nothing was pushed.', remedy);
  }
  if (pull === 'closed' && !isNew) throw new Outdated('The pull request that this work was for is closed.');
  if (facts.pushed && !landed)
    throw new Outdated(`Someone removed this run's commit from \`${branch}\`. It stays removed.`);
  if (landed && retried && facts.merged) throw new Outdated('This work is merged.');
  if (moved && !retried) {
    const what =
      head === 'moved'
        ? `pushed to \`${branch}\` during this run. It was left as it is`
        : `deleted \`${branch}\` during this run. It stays deleted`;
    throw new UserError(
      `Someone ${what}, and this run's commits were not pushed.`,
      'A retry builds on what is there now.',
    );
  }

  const overtaken = head === 'past' && retried;
  if (baseStands && !moved && pull !== 'closed' && !overtaken && !facts.mustCatchUp)
    return retried && facts.hasNewFindings ? 'reverify' : 'publish';
  const stays = landed ? pull === 'open' || baseStands : !isNew && !moved && facts.branchHoldsBase;
  return stays ? 'widen' : 'replay';
}
