import { z } from 'zod';
import type { Content } from '../html/html.ts';
import type { Journal } from '../store/journal.ts';
import type { Overview } from '../store/overview.ts';
import { DIFF_LOG } from '../verify/evidence.ts';
import { maskJson, maskText } from './mask.ts';
import { readMessage, type ToolResultBlock } from './message.ts';
import type { Addresses } from './views/addresses.ts';
import { output } from './views/components.ts';
import { blockView } from './views/conversation.ts';
import { diffView } from './views/diff.ts';

interface Sources {
  overview: Overview;
  journal: Journal;
  secrets: string[];
  to: Addresses;
}

/** Reads the fragment that a query names, or returns nothing if the run has none such. */
type FragmentReader = (
  sources: Sources,
  query: Record<string, string>,
) => Promise<{ title: string; content: Content } | undefined>;

const blockQuery = z.object({
  conversation: z.string(),
  position: z.coerce.number().pipe(z.int32()),
  index: z.coerce.number(),
});

/** The parts of a run that are too long for its page, by kind. Each is loaded when someone opens it. */
export const FRAGMENTS: Record<string, FragmentReader> = {
  async message({ overview, journal, secrets, to }, query) {
    const wanted = blockQuery.safeParse(query).data;
    if (!wanted) return undefined;
    const rows = await overview.messages(journal.runId, wanted.conversation, wanted.position, 2);
    const [message, next] = rows.map(({ entry }) => readMessage(entry));
    const block = message?.blocks[wanted.index];
    if (!block) return undefined;
    const id = block.type === 'tool_use' && block.id;
    const result = next?.blocks.find(
      (other): other is ToolResultBlock => other.type === 'tool_result' && other.tool_use_id === id,
    );
    const content = blockView(await maskJson(block, secrets), await maskJson(result, secrets), to);
    return { title: `Message ${wanted.position + 1} of ${wanted.conversation}`, content };
  },

  async log({ journal, secrets }, query) {
    const name = query.name ?? '';
    const log = await journal.log(name);
    if (log === undefined) return undefined;
    const text = await maskText(log, secrets);
    return name.startsWith(DIFF_LOG)
      ? { title: 'Diff', content: diffView(text) }
      : { title: 'Output', content: output(text) };
  },

  async edits({ journal, secrets }, query) {
    const conversation = query.conversation ?? '';
    const patches = await journal.patches(conversation);
    if (patches.length === 0) return undefined;
    return { title: `Edits of ${conversation}`, content: diffView(await maskText(patches.join(''), secrets)) };
  },

  async step({ journal, secrets }, query) {
    const name = query.name ?? '';
    const result = await journal.result(name, z.unknown());
    if (result === undefined) return undefined;
    return { title: `Step ${name}`, content: output(JSON.stringify(await maskJson(result, secrets), null, 2)) };
  },
};
