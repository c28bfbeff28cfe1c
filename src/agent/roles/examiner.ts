import { z } from 'zod';
import { defineRole, resultTool } from './role.ts';

const submission = z.object({
  files: z
    .array(z.object({ path: z.string(), content: z.string() }))
    .describe('New test files, and any data that they read. None if you have no test to offer'),
  withdraw: z.boolean().optional().describe("True only if a maintainer's guidance overrules all of your earlier tests"),
});

/** Writes tests for a task from the task alone, which the coder's change is then held to. */
export const examiner = defineRole('examiner', resultTool('submit_tests', 'Hand in your tests.', submission));
