import { contains } from '../workspace/history.ts';
import { type LineMap, readLineMap } from '../workspace/line-map.ts';
import { mergeCommits } from '../workspace/merge.ts';
import { NOBODY, type Repository } from '../workspace/repository.ts';
import type { Evidence } from './evidence.ts';
import { listChanges } from './evidence-builder.ts';
import { listSome } from './judge/findings.ts';
import type { LineRange } from './proofs/results.ts';
import type { Claim, Verifier } from './verifier-contract.ts';

/**
 * Makes a verifier judge what would be merged into `tip`, which is ahead of its base. `openOnTip` makes the verifier for
 * that. Roles still work on the change as it was pushed, so all else stays with `own`.
 */
export function withMovedBase(
  own: Verifier,
  repository: Repository,
  { base, tip }: { base: string; tip: string },
  openOnTip: () => Promise<Verifier>,
): Verifier {
  const moved = `The base has moved on to ${tip.slice(0, 7)}`;
  let onTip: Promise<Verifier> | undefined;

  async function alone(claim: Claim, why: string): Promise<Evidence> {
    const evidence = await own.verify(claim);
    return { ...evidence, notVerified: [`${moved}, ${why}`, ...evidence.notVerified] };
  }

  async function verify(claim: Claim): Promise<Evidence> {
    const { head } = claim;
    if (claim.forbidden || (await contains(repository, head, tip))) return own.verify(claim);
    const { tree, conflicts } = await mergeCommits(repository, tip, head);
    if (conflicts.length > 0) {
      const paths = listSome(conflicts.map(({ path }) => path));
      return alone(claim, `and conflicts with the change in ${paths}. The head was judged alone: merge or rebase it.`);
    }
    if (tree === (await repository.treeId(tip)))
      return alone(claim, 'and holds this change already. The head was judged alone.');

    const message = `Merge ${head} into ${tip}`;
    const merge = await repository.commit({
      tree,
      parents: [tip, head],
      message,
      author: NOBODY,
      date: '2000-01-01T00:00:00Z',
    });
    onTip ??= openOnTip();
    const found = await (await onTip).verify({ ...claim, head: merge });
    const toHead = await readLineMap(
      repository,
      merge,
      head,
      placesIn(found).flatMap(({ path }) => path ?? []),
    );
    const where = `${moved}, so the checks ran on the change merged with it. Merge or rebase to get the same result.`;
    return {
      ...relocate(found, toHead, claim.flags ?? []),
      reasons: found.verdict === 'failed' ? [...found.reasons, where] : found.reasons,
      base: { commit: base, tree: await repository.treeId(base) },
      head: { commit: head, tree: await repository.treeId(head) },
      merged: { base: tip, tree },
      changes: listChanges(await repository.changes(base, head)),
    };
  }

  async function close() {
    const other = await onTip?.catch(() => undefined);
    await Promise.all([own.close(), other?.close()]);
  }

  return { ...own, verify, close };
}

function placesIn({ flags, notes, coverage }: Evidence): { path?: string | undefined }[] {
  return [...flags, ...notes, ...(coverage?.unrun ?? []), ...(coverage?.unrunFunctions ?? [])];
}

/** Moves all that names a line from the merge to the head, which is what GitHub annotates. `given` is there already. */
function relocate(evidence: Evidence, toHead: LineMap, given: Evidence['flags']): Evidence {
  const flag = (one: Evidence['flags'][number]) => {
    if (!one.path || given.includes(one)) return one;
    const { path, line } = toHead(one.path, one.line ?? 1);
    return { ...one, path, ...(one.line && { line }) };
  };
  const range = <T extends LineRange>(one: T): T => {
    const { path, line: start } = toHead(one.path, one.start);
    return { ...one, path, start, end: toHead(one.path, one.end).line };
  };
  const { flags, notes, coverage } = evidence;
  return {
    ...evidence,
    flags: flags.map(flag),
    notes: notes.map(flag),
    ...(coverage && {
      coverage: { ...coverage, unrun: coverage.unrun.map(range), unrunFunctions: coverage.unrunFunctions.map(range) },
    }),
  };
}
