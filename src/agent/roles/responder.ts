import { z } from 'zod';
import { defineRole, resultTool } from './role.ts';

/** An answer to a question. */
export const reply = z.object({ answer: z.string().min(1) });

/** The responder's result. */
export const response = reply.extend({
  change: z.boolean().optional().describe('Whether the last comment asks for the code to be changed'),
});

/** Answers a maintainer's comment on an issue, on a pull request or in a review thread. */
export const responder = defineRole('responder', resultTool('reply', 'Post your answer.', response));
