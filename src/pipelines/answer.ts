import { z } from 'zod';
import { catchFatal } from '../agent/errors.ts';
import { formatComments, joinPrompt, type ThreadComment, tagged } from '../agent/prompt.ts';
import { repositoryMap } from '../agent/repository-map.ts';
import { responder, response } from '../agent/roles/responder.ts';
import { stopReason } from '../store/stop-reason.ts';
import { keepEnds } from '../text/strings.ts';
import { createAgent, scratchCheckout } from './agents.ts';
import { type PipelineContext, type RunContext, withPipeline } from './context.ts';
import { withKnownEnvironment } from './install/environment.ts';
import { withLinks } from './links.ts';
import { memoryPrompt } from './prompts.ts';
import { type Request, requestText } from './task.ts';

const MAX_DIFF_CHARACTERS = 30_000;
const MAX_REPORT_CHARACTERS = 8000;

const answered = z.union([response, z.object({ stop: stopReason })]);

/** A maintainer's comment, and the place where it was made. On an issue, `head` is `base`. */
export interface Inquiry {
  base: string;
  head: string;
  /** The issue or pull request. */
  subject: Request;
  /** What the App has posted there about its work: the status or the evidence. */
  report?: string;
  /** The file, for a comment on the diff. */
  path?: string;
  /** The comment to answer, after any earlier ones of its review thread. */
  comments: ThreadComment[];
  mayRun: boolean;
}

/** The answer pipeline: replies to a comment, from the code as it is now. */
export function answer(context: RunContext, inquiry: Inquiry): Promise<z.infer<typeof answered>> {
  const { base, head, subject, report, comments, mayRun } = inquiry;
  return context.journal.step('answer', answered, () =>
    withPipeline(context, base, async (found) => {
      const pipeline = await withKnownEnvironment(found);
      const options = { name: 'responder', role: responder };
      const { conversation, instructions } = createAgent(pipeline, scratchCheckout(pipeline, head, mayRun), options);
      const { references } = await withLinks(pipeline, {
        ...subject,
        discussion: [...subject.discussion, ...comments],
      });
      const request = async () =>
        joinPrompt(
          await instructions.covering(inquiry.path ? [inquiry.path] : []),
          memoryPrompt(pipeline.memory, comments.at(-1)?.text ?? ''),
          await codePrompt(pipeline, inquiry),
          requestText(head === base ? 'issue' : 'pull_request', { ...subject, references }),
          tagged('your_report', report && keepEnds(report, MAX_REPORT_CHARACTERS)),
          formatComments('thread', comments),
          !mayRun && 'No command may run on this change, so you have no shell.',
        );
      return catchFatal(conversation.ask(1, request));
    }),
  );
}

/** The code that a comment is about: its file's diff, the whole diff, or a map of the repository. */
async function codePrompt({ repository }: PipelineContext, { base, head, path }: Inquiry): Promise<string> {
  if (head === base) return tagged('files', repositoryMap((await repository.entries(head)).map((file) => file.path)));
  const change = (await repository.changes(base, head)).find((changed) => changed.path === path);
  return tagged('diff', keepEnds(await repository.diff(base, head, change), MAX_DIFF_CHARACTERS), { base });
}
