import { z } from 'zod';
import type { Content } from '../html/html.ts';
import type { Journal } from '../store/journal.ts';
import type { Overview } from '../store/overview.ts';
import { DIFF_LOG } from '../verify/evidence.ts';
import { clean, cleanAll } from './clean.ts';
import { readMessage, type ToolResultBlock } from './message.ts';
import type { Addresses } from './views/addresses.ts';
import { blockView } from './views/conversation.ts';
import { diffView } from './views/diff.ts';
import { output } from './views/parts.ts';

interface Sources {
  overview: Overview;
  journal: Journal;
  secrets: string[];
  to: Addresses;
}

/** Nothing if there is no such piece. */
type Piece = (
  sources: Sources,
  query: Record<string, string>,
) => Promise<{ title: string; content: Content } | undefined>;

const place = z.object({
  conversation: z.string(),
  position: z.coerce.number().pipe(z.int32()),
  index: z.coerce.number(),
});

/** The parts of a run that are too long for its page, and are loaded when someone opens them. */
export const PIECES: Record<string, Piece> = {
  async message({ overview, journal, secrets, to }, query) {
    const asked = place.safeParse(query).data;
    if (!asked) return undefined;
    const rows = await overview.messages(journal.runId, asked.conversation, asked.position, 2);
    const [message, next] = rows.map(({ entry }) => readMessage(entry));
    const block = message?.blocks[asked.index];
    if (!block) return undefined;
    const id = block.type === 'tool_use' && block.id;
    const result = next?.blocks.find(
      (other): other is ToolResultBlock => other.type === 'tool_result' && other.tool_use_id === id,
    );
    const content = blockView(await cleanAll(block, secrets), await cleanAll(result, secrets), to);
    return { title: `Message ${asked.position + 1} of ${asked.conversation}`, content };
  },

  async log({ journal, secrets }, query) {
    const name = query.name ?? '';
    const log = await journal.log(name);
    if (log === undefined) return undefined;
    const text = await clean(log, secrets);
    return name.startsWith(DIFF_LOG)
      ? { title: 'Diff', content: diffView(text) }
      : { title: 'Output', content: output(text) };
  },

  async edits({ journal, secrets }, query) {
    const conversation = query.conversation ?? '';
    const patches = await journal.patches(conversation);
    if (patches.length === 0) return undefined;
    return { title: `Edits of ${conversation}`, content: diffView(await clean(patches.join(''), secrets)) };
  },

  async step({ journal, secrets }, query) {
    const name = query.name ?? '';
    const result = await journal.result(name, z.unknown());
    if (result === undefined) return undefined;
    return { title: `Step ${name}`, content: output(JSON.stringify(await cleanAll(result, secrets), null, 2)) };
  },
};
