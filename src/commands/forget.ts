import { z } from 'zod';
import { decline, reply } from '../jobs/publish/notices.ts';
import { type MemoryEntry, memoryEntry } from '../memory/entry.ts';
import { forgottenNotice, memoryNotice } from '../report/memory-notices.ts';
import type { Command } from './command.ts';

export const forgetCommand: Command = {
  name: 'forget',
  on: 'both',
  help: 'Lists what is remembered. With ids, or `all`, removes those entries.',
  quick: true,
  async run(ctx) {
    const { guidance, repository } = ctx.job;
    const { memories } = ctx.store;
    const all = await ctx.run.journal.step('memory', z.array(memoryEntry), () =>
      memories.all(repository.id, memoryEntry),
    );
    const named = selectEntries(guidance, all);
    if (named.length === 0) return decline(ctx, memoryNotice(all, guidance), 'the memory was listed');
    const ids = named.map(({ id }) => id);
    await memories.remove(repository.id, ids);
    await reply(ctx, forgottenNotice(named));
    return { ending: 'done', reason: `${ids.join(', ')} forgotten` };
  },
};

/** The entries that are named by `all`, by their ids, or by text that just one of them holds. */
function selectEntries(query: string, entries: MemoryEntry[]): MemoryEntry[] {
  const text = query.toLowerCase().trim();
  if (text === 'all') return entries;
  const ids: string[] = text.match(/\b[\da-f]{8}\b/g) ?? [];
  const byId = entries.filter(({ id }) => ids.includes(id));
  const byText = entries.filter((entry) => text.length >= 3 && entry.text.toLowerCase().includes(text));
  return byId.length > 0 ? byId : byText.length === 1 ? byText : [];
}
