import { z } from 'zod';
import { defineRole, resultTool } from './role.ts';

export const reply = z.object({ answer: z.string().min(1) });

/** Answers a maintainer's reply in the thread of a finding. */
export const responder = defineRole('responder', resultTool('reply', 'Post your answer in the thread.', reply));
