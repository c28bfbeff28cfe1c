import { z } from 'zod';
import { readPull } from '../../github/pulls.ts';
import { createEntry, MAX_ENTRY_CHARACTERS, type MemoryEntry, memoryEntry, saveEntries } from '../../memory/entry.ts';
import { MAX_MEMORY_CHARACTERS } from '../../memory/select.ts';
import { forgottenNotice, memoryNotice, rememberedNotice } from '../../report/memory-notices.ts';
import { relocate } from '../../review/anchors.ts';
import type { JobOf } from '../../store/job.ts';
import { earlierReview } from '../earlier-review.ts';
import { decline, tell } from '../publish/replies.ts';
import { getRecord } from '../records.ts';
import type { JobContext, RunOutcome } from '../services.ts';
import { fetchHead, fetchRepository, inWorkspace } from '../source.ts';
import { toFailure } from '../stopping/trouble.ts';

/** Notes come first in a request, and this leaves a third of its room to the rest. */
const NOTE_CHARACTERS = Math.floor((MAX_MEMORY_CHARACTERS * 2) / 3);
const NOTE_OVERHEAD = 35;

/** Keeps what a merged pull request taught: the App's own lessons, and the findings that a writer let stand. */
export async function learnFrom(ctx: JobContext, head: string): Promise<number> {
  const { repo, run, memories } = ctx;
  const { number, repository } = run.job;
  const [work, review] = await Promise.all([getRecord(ctx, number, 'work'), earlierReview(ctx, number)]);
  const dismissed = (review?.findings ?? []).filter(({ state }) => state === 'dismissed');
  if (!work?.lessons.length && dismissed.length === 0) return 0;
  const source = await fetchRepository(ctx).catch((error) => toFailure(error, ctx));
  const pull = await readPull(repo, number);
  // A merge into another pull request's branch is not yet part of the repository.
  if (
    'ending' in source ||
    !source.config.memory ||
    ![source.defaultBranch, source.config.base].includes(pull.baseBranch)
  )
    return 0;

  const standing = await inWorkspace(ctx, source, async ({ workspace: { repository: objects } }) => {
    if (dismissed.length === 0) return [];
    await fetchHead(ctx, source, objects, { ...pull, head });
    const files = await objects.entries(
      head,
      dismissed.map(({ path }) => path),
    );
    const contents = await objects.blobs(dismissed.map(({ path }) => `${head}:${path}`));
    // People also resolve a thread because they fixed it. Then its lines are gone.
    return dismissed
      .filter((finding, index) => relocate(finding, String(contents[index] ?? '')))
      .map(({ title, path }) =>
        createEntry({
          kind: 'dismissed',
          text: title,
          source: { number },
          files: files.filter((file) => file.path === path),
        }),
      );
  });
  const entries = [...(work?.lessons ?? []).map((lesson) => ({ ...lesson, source: { number } })), ...standing];
  await saveEntries(memories, repository.id, entries);
  return entries.length;
}

export async function onRemember(
  ctx: JobContext,
  { guidance, number, sender, repository }: JobOf<'command'>,
): Promise<RunOutcome> {
  const { memories } = ctx;
  if (!guidance || guidance.length > MAX_ENTRY_CHARACTERS) {
    const notice = `Nothing was remembered. Write the text after \`/agent remember\`, in at most ${MAX_ENTRY_CHARACTERS} characters. Longer rules belong in \`AGENTS.md\`.`;
    return decline(ctx, notice, 'the text was missing or too long');
  }
  // A repository that cannot be read now does not cost the writer their note.
  const source = await fetchRepository(ctx).catch((error) => toFailure(error, ctx));
  if ('config' in source && !source.config.memory) {
    return decline(ctx, 'Nothing was remembered: `.github/agent.yml` says `memory: false`.', 'the memory is off');
  }
  const entry = createEntry({ kind: 'note', text: guidance, source: { number, by: sender }, files: [] });
  const notes = (await memories.all(repository.id, memoryEntry)).filter(
    ({ kind, id }) => kind === 'note' && id !== entry.id,
  );
  if ([entry, ...notes].reduce((sum, { text }) => sum + text.length + NOTE_OVERHEAD, 0) > NOTE_CHARACTERS) {
    const notice =
      'Nothing was remembered: the notes are as long as a run can be given. Make room with `/agent forget`, or move some to `AGENTS.md`.';
    return decline(ctx, notice, 'the notes are full');
  }
  await saveEntries(memories, repository.id, [entry]);
  await tell(ctx, number, rememberedNotice(entry));
  return { ending: 'done', reason: `${entry.id} was remembered` };
}

export async function onForget(
  ctx: JobContext,
  { guidance, number, repository }: JobOf<'command'>,
): Promise<RunOutcome> {
  const { run, memories } = ctx;
  const all = await run.journal.step('memory', z.array(memoryEntry), () => memories.all(repository.id, memoryEntry));
  const named = namedBy(guidance, all);
  if (named.length === 0) return decline(ctx, memoryNotice(all, guidance), 'the memory was listed');
  await memories.remove(
    repository.id,
    named.map(({ id }) => id),
  );
  await tell(ctx, number, forgottenNotice(named));
  return { ending: 'done', reason: `${named.map(({ id }) => id).join(', ')} forgotten` };
}

/** By `all`, by their ids, or by words that just one entry holds. */
function namedBy(words: string, entries: MemoryEntry[]): MemoryEntry[] {
  const text = words.toLowerCase().trim();
  if (text === 'all') return entries;
  const ids: string[] = text.match(/\b[\da-f]{8}\b/g) ?? [];
  const byId = entries.filter(({ id }) => ids.includes(id));
  const byText = entries.filter((entry) => text.length >= 3 && entry.text.toLowerCase().includes(text));
  return byId.length > 0 ? byId : byText.length === 1 ? byText : [];
}
