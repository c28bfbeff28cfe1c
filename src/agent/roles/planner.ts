import { z } from 'zod';
import { gate } from '../../policy/gates.ts';
import { reply } from './responder.ts';
import { defineRole, resultTool } from './role.ts';

const sentences = z.array(z.string());

/** The planner's result: the spec that the change is judged against, and the subtasks that carry it out. */
export const plan = z.object({
  goal: z.string().min(1).describe('What will be true afterwards, and for a bug its cause'),
  keep: sentences.describe('Behaviour that must not change'),
  forbid: sentences.describe('Tempting changes that must not be made'),
  acceptance: sentences,
  risks: sentences,
  subtasks: z
    .array(
      z.object({
        id: z.string(),
        title: z.string().describe('What to change, and where'),
        files: z.array(z.string()).describe('Every file to change or add, tests too; globs are allowed'),
        dependsOn: z.array(z.string()).describe('Ids of subtasks that must come first'),
      }),
    )
    .min(1),
  targets: sentences.optional().describe('Names of existing, failing tests that must end green'),
  gates: z.array(gate).optional().describe("What the change alters that needs a maintainer's approval"),
  packages: sentences
    .optional()
    .describe(
      'Each dependency to add or upgrade, by its name in the registry. A version, range or source after it is binding: `name@^2.1`',
    ),
  changesBehaviour: z.boolean().optional().describe('False only for documentation, refactoring or tests alone'),
});
export type Plan = z.infer<typeof plan>;
export type Subtask = Plan['subtasks'][number];

/** The planner's other result, for a task that cannot be planned without an answer. */
export const question = z.object({ question: z.string().min(1) });

export const planner = defineRole<Plan | z.infer<typeof question> | z.infer<typeof reply>>(
  'planner',
  resultTool('submit_plan', 'Hand in the spec and plan.', plan),
  resultTool('ask', 'Stop, and ask the maintainers one question that a sentence can answer.', question),
  resultTool('reply', 'Stop, and answer a task that only asks a question and wants no change.', reply),
);
