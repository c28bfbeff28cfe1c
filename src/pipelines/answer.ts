import { z } from 'zod';
import { catchFatal } from '../agent/errors.ts';
import { formatComments, joinPrompt, type ThreadComment, tagged } from '../agent/prompt.ts';
import { reply, responder } from '../agent/roles/responder.ts';
import { stopReason } from '../store/stop-reason.ts';
import { keepEnds } from '../text/strings.ts';
import { createAgent, scratchCheckout } from './agents.ts';
import { type RunContext, withPipeline } from './context.ts';
import { withKnownEnvironment } from './install/environment.ts';

const MAX_DIFF_CHARACTERS = 30_000;

const answered = z.union([reply, z.object({ stop: stopReason })]);

/** The review thread of one of the App's findings. */
interface Thread {
  base: string;
  head: string;
  path: string;
  /** The App's finding first. */
  comments: ThreadComment[];
  mayRun: boolean;
}

/** The answer pipeline: replies to the last comment of a review thread, from the code as it is now. */
export function answer(context: RunContext, thread: Thread): Promise<z.infer<typeof answered>> {
  const { base, head, path, mayRun } = thread;
  return context.journal.step('answer', answered, () =>
    withPipeline(context, base, async (found) => {
      const pipeline = await withKnownEnvironment(found);
      const options = { name: 'responder', role: responder };
      const { conversation, instructions } = createAgent(pipeline, scratchCheckout(pipeline, head, mayRun), options);
      const request = async () => {
        const change = (await pipeline.repository.changes(base, head)).find((changed) => changed.path === path);
        const diff = change && keepEnds(await pipeline.repository.diff(base, head, change), MAX_DIFF_CHARACTERS);
        return joinPrompt(
          await instructions.covering([path]),
          tagged('diff', diff, { base }),
          formatComments('thread', thread.comments),
          !mayRun && 'No command may run on this change, so you have no shell.',
        );
      };
      return catchFatal(conversation.ask(1, request));
    }),
  );
}
