import { decline, reply } from '../jobs/publish/notices.ts';
import { createEntry, MAX_ENTRY_CHARACTERS, memoryEntry, saveEntries } from '../memory/entry.ts';
import { MAX_MEMORY_CHARACTERS } from '../memory/select.ts';
import { rememberedNotice } from '../report/memory-notices.ts';
import type { Command } from './command.ts';

/** Notes come first in a prompt, and this leaves a third of the memory's room to the other entries. */
const MAX_NOTE_CHARACTERS = Math.floor((MAX_MEMORY_CHARACTERS * 2) / 3);
/** The characters around each note in a prompt. */
const NOTE_OVERHEAD = 35;

export const rememberCommand: Command = {
  name: 'remember',
  on: 'both',
  help: 'Keeps the text that follows, for later runs on this repository.',
  quick: true,
  async run(ctx) {
    const { guidance: text, number, sender, repository } = ctx.job;
    const { memories } = ctx.store;
    if (!text || text.length > MAX_ENTRY_CHARACTERS) {
      const notice = `Nothing was remembered. Write the text after \`/agent remember\`, in at most ${MAX_ENTRY_CHARACTERS} characters. Longer rules belong in \`AGENTS.md\`.`;
      return decline(ctx, notice, 'the text was missing or too long');
    }
    // The note is stored even if the repository cannot be read at the moment.
    const source = await ctx.workspaces.tryFetch();
    if ('config' in source && !source.config.memory)
      return decline(ctx, 'Nothing was remembered: `.github/agent.yml` says `memory: false`.', 'the memory is off');
    const entry = createEntry({ kind: 'note', text, source: { number, by: sender }, files: [] });
    const all = await memories.all(repository.id, memoryEntry);
    const notes = [entry, ...all.filter(({ kind, id }) => kind === 'note' && id !== entry.id)];
    if (notes.reduce((sum, note) => sum + note.text.length + NOTE_OVERHEAD, 0) > MAX_NOTE_CHARACTERS) {
      const notice =
        'Nothing was remembered: the notes are as long as a run can be given. Make room with `/agent forget`, or move some to `AGENTS.md`.';
      return decline(ctx, notice, 'the notes are full');
    }
    await saveEntries(memories, repository.id, [entry]);
    await reply(ctx, rememberedNotice(entry));
    return { ending: 'done', reason: `${entry.id} was remembered` };
  },
};
