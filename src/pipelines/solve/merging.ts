import { z } from 'zod';
import { brief, tagged } from '../../agent/brief.ts';
import { Halt } from '../../agent/halt.ts';
import { coder } from '../../agent/roles/coder.ts';
import { keepEnds } from '../../policy/text.ts';
import { harmlessSubject } from '../../report/commit-message.ts';
import { conflictedParts, type Merge, mergeCommits, withMarkers } from '../../workspace/merge.ts';
import { hire } from '../hiring.ts';
import type { Task } from '../task.ts';
import type { Workshop } from '../workshop.ts';
import { type Round, round, roundOn, stopOf } from './coder-round.ts';
import { commitAs, requirePublishable } from './committing.ts';
import { Draft } from './draft.ts';
import { relocked, withoutLockfiles } from './merged-lockfiles.ts';

const CONFLICT_CHARACTERS = 40_000;
const MOST_REFUSALS = 3;

export interface Side {
  commit: string;
  /** What its work is for, to tell whoever resolves a conflict. */
  intent(paths: string[]): string | Promise<string>;
}

/** A merge commit of two sides. Git goes first, and a coder is asked only about what conflicts. Halts if it cannot say. */
export async function merge(shop: Workshop, task: Task, subject: string, ours: Side, theirs: Side): Promise<string> {
  const { repository, journal } = shop;
  const parents = [ours.commit, theirs.commit];
  const common = await repository.mergeBase(ours.commit, theirs.commit);
  const ahead = common === ours.commit ? theirs : common === theirs.commit ? ours : undefined;
  if (ahead) return ahead.commit;

  const name = `merge:${parents.map((commit) => commit.slice(0, 12)).join('+')}`;
  const { merged, lockfiles } = await withoutLockfiles(
    shop,
    await mergeCommits(repository, ours.commit, theirs.commit),
  );
  const resolved = merged.conflicts.map(({ path }) => path);
  const { tree, date } =
    merged.conflicts.length > 0 || merged.messages.length > 0
      ? await resolve(shop, name, merged, ours, theirs)
      : { tree: merged.tree, date: await journal.step(name, z.string(), async () => new Date().toISOString()) };
  const why = resolved.length > 0 ? `The model resolved conflicts in ${resolved.join(', ')}.` : '';
  for (const path of resolved) shop.resolved.add(path);
  const locked = lockfiles.length > 0 ? await relocked(shop, `${name}:lockfiles`, tree) : tree;
  return commitAs(shop, task, { tree: locked, parents, date, subject: harmlessSubject(subject), why });
}

async function resolve(shop: Workshop, name: string, merged: Merge, ours: Side, theirs: Side): Promise<Round> {
  const { repository, journal } = shop;
  const paths = merged.conflicts.map(({ path }) => path);
  const draft = await Draft.open(shop, name, { start: ours.commit }, { files: merged.tree });
  const marked = async (tree: string) => {
    const others = (await repository.changes(merged.tree, tree)).filter(({ path }) => !paths.includes(path));
    return withMarkers(repository, tree, [
      ...merged.conflicts,
      ...others.map(({ path, before }) => ({
        path,
        ours: before && !paths.includes(before.path) ? before.oid : undefined,
      })),
    ]);
  };

  let refusals = 0;
  const place = { checkout: draft.checkout, writable: true, mayRun: true, installed: () => draft.installed };
  const { conversation, instructions } = hire(shop, place, {
    name,
    role: coder,
    model: shop.config.model.coder,
    takePatch: () => draft.takePatch(),
    async object({ blocked }) {
      const left = blocked ? [] : await marked(await draft.checkout.snapshot());
      if (left.length === 0 || ++refusals > MOST_REFUSALS) return undefined;
      return `Conflict markers are still in ${left.join(', ')}. Resolve those, then call finish again.`;
    },
  });
  const request = async () => {
    const contents = await repository.blobs(paths.map((path) => `${merged.tree}:${path}`));
    const parts = paths.flatMap((path, index) =>
      conflictedParts(String(contents[index] ?? '')).map(({ line, text }) => `${path}, from line ${line}:\n${text}`),
    );
    return brief(
      await instructions.covering(paths),
      'Git merged two lines of work into the checkout, and left conflicts. Your only job is to resolve them.',
      tagged('side', await ours.intent(paths), { commit: ours.commit, marker: 'first' }),
      tagged('side', await theirs.intent(paths), { commit: theirs.commit, marker: 'last' }),
      tagged('conflicts', keepEnds(brief(merged.messages.join('\n'), ...parts), CONFLICT_CHARACTERS)),
      "Between the two sides, each conflict shows what they both started from. Keep what each side is for, and leave no marker. Add no tests and change nothing else; the runtime checks the result. If the sides' aims contradict each other, call finish with `blocked`.",
    );
  };

  const result = await journal.step(name, round, async () => {
    shop.report({ kind: 'phase', phase: 'merging' });
    return roundOn(draft, () => conversation.ask(1, request));
  });
  shop.meanwhile(draft.close());
  const stop = stopOf(result);
  if (stop)
    throw new Halt(stop.ending, `The conflict in ${paths.join(', ')} was not resolved. ${stop.reason}`, stop.next);
  const left = await marked(result.tree);
  if (left.length > 0) {
    throw new Halt(
      'blocked',
      `The coder left conflict markers in ${left.join(', ')}.`,
      'Resolve the conflict by hand.',
    );
  }
  await requirePublishable(shop, merged.tree, result.tree);
  return result;
}
