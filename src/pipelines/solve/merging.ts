import { z } from 'zod';
import { FatalError } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { coder } from '../../agent/roles/coder.ts';
import { sanitizeSubject } from '../../report/commit-message.ts';
import { withoutHidden } from '../../text/hidden.ts';
import { keepEnds } from '../../text/strings.ts';
import { conflictedParts, type Merge, mergeCommits, withMarkers } from '../../workspace/merge.ts';
import { createAgent } from '../agents.ts';
import type { PipelineContext } from '../context.ts';
import type { Task } from '../task.ts';
import { type CoderRound, coderRound, runRound, whyStopped } from './coder.ts';
import { commitAs, requirePublishable } from './committing.ts';
import { relocked, withoutLockfiles } from './merged-lockfiles.ts';
import { WorkingCopy } from './working-copy.ts';

const MAX_CONFLICT_CHARACTERS = 40_000;
const MAX_REFUSALS = 3;

interface MergeSide {
  commit: string;
  /** Says what this side's work is for, to the coder who resolves conflicts in `paths`. */
  intent(paths: string[]): string | Promise<string>;
}

/** Merges the base into the task's start, if the task asks for that, and returns the task with its new start. */
export async function withBaseMerged(pipeline: PipelineContext, task: Task): Promise<Task> {
  const { start, base, merge: branch, earlier } = task;
  if (!branch) return task;
  const side = (commit: string, other: string, intro: string): MergeSide => ({
    commit,
    async intent(paths) {
      const options = ['--no-merges', '-20', '--format=- %s%n%w(0,2,2)%b'];
      const log = await pipeline.repository.git.text(['log', ...options, `${other}..${commit}`, '--', ...paths]);
      return joinPrompt(intro, `Its commits to these files:\n${keepEnds(withoutHidden(log), 6000)}`);
    },
  });
  const ours = side(start, base, `This pull request: ${earlier?.plan?.goal ?? task.title}`);
  const theirs = side(base, start, `The branch ${branch}, whose work is merged already.`);
  return { ...task, start: await merge(pipeline, task, `Merge ${branch}`, ours, theirs) };
}

/** Merges two commits. Git goes first, and a coder resolves what conflicts. Throws a `FatalError` if it cannot. */
export async function merge(
  pipeline: PipelineContext,
  task: Task,
  subject: string,
  ours: MergeSide,
  theirs: MergeSide,
): Promise<string> {
  const { repository, journal } = pipeline;
  const parents = [ours.commit, theirs.commit];
  const common = await repository.mergeBase(ours.commit, theirs.commit);
  const ahead = common === ours.commit ? theirs : common === theirs.commit ? ours : undefined;
  if (ahead) return ahead.commit;

  const name = `merge:${parents.map((commit) => commit.slice(0, 12)).join('+')}`;
  const { merged, lockfiles } = await withoutLockfiles(
    pipeline,
    await mergeCommits(repository, ours.commit, theirs.commit),
  );
  const resolved = merged.conflicts.map(({ path }) => path);
  const { tree, date } =
    merged.conflicts.length > 0 || merged.messages.length > 0
      ? await resolveConflicts(pipeline, name, merged, ours, theirs)
      : { tree: merged.tree, date: await journal.step(name, z.string(), async () => new Date().toISOString()) };
  const why = resolved.length > 0 ? `The model resolved conflicts in ${resolved.join(', ')}.` : '';
  for (const path of resolved) pipeline.resolved.add(path);
  const locked = lockfiles.length > 0 ? await relocked(pipeline, `${name}:lockfiles`, tree) : tree;
  return commitAs(pipeline, task, { tree: locked, parents, date, subject: sanitizeSubject(subject), why });
}

async function resolveConflicts(
  pipeline: PipelineContext,
  name: string,
  merged: Merge,
  ours: MergeSide,
  theirs: MergeSide,
): Promise<CoderRound> {
  const { repository, journal } = pipeline;
  const paths = merged.conflicts.map(({ path }) => path);
  const workingCopy = await WorkingCopy.open(pipeline, name, { start: ours.commit }, { files: merged.tree });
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
  const access = {
    checkout: workingCopy.checkout,
    writable: true,
    mayRun: true,
    installed: () => workingCopy.installed,
  };
  const { conversation, instructions } = createAgent(pipeline, access, {
    name,
    role: coder,
    takePatch: () => workingCopy.takePatch(),
    async validate({ blocked }) {
      const left = blocked ? [] : await marked(await workingCopy.checkout.snapshot());
      if (left.length === 0 || ++refusals > MAX_REFUSALS) return undefined;
      return `Conflict markers are still in ${left.join(', ')}. Resolve those, then call finish again.`;
    },
  });
  const request = async () => {
    const contents = await repository.blobs(paths.map((path) => `${merged.tree}:${path}`));
    const parts = paths.flatMap((path, index) =>
      conflictedParts(String(contents[index] ?? '')).map(({ line, text }) => `${path}, from line ${line}:\n${text}`),
    );
    return joinPrompt(
      await instructions.covering(paths),
      'Git merged two lines of work into the checkout, and left conflicts. Your only job is to resolve them.',
      tagged('side', await ours.intent(paths), { commit: ours.commit, marker: 'first' }),
      tagged('side', await theirs.intent(paths), { commit: theirs.commit, marker: 'last' }),
      tagged('conflicts', keepEnds(joinPrompt(merged.messages.join('\n'), ...parts), MAX_CONFLICT_CHARACTERS)),
      "Between the two sides, each conflict shows what they both started from. Keep what each side is for, and leave no marker. Add no tests and change nothing else; the runtime checks the result. If the sides' aims contradict each other, call finish with `blocked`.",
    );
  };

  const result = await journal.step(name, coderRound, async () => {
    pipeline.report({ kind: 'phase', phase: 'merging' });
    return runRound(workingCopy, () => conversation.ask(1, request));
  });
  pipeline.inBackground(workingCopy.close());
  const stop = whyStopped(result);
  if (stop)
    throw new FatalError(
      stop.ending,
      `The conflict in ${paths.join(', ')} was not resolved. ${stop.reason}`,
      stop.next,
    );
  const left = await marked(result.tree);
  if (left.length > 0) {
    throw new FatalError(
      'blocked',
      `The coder left conflict markers in ${left.join(', ')}.`,
      'Resolve the conflict by hand.',
    );
  }
  await requirePublishable(pipeline.repository, merged.tree, result.tree);
  return result;
}
