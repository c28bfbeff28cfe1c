import { z } from 'zod';
import { catchFatal, FatalError } from '../../agent/errors.ts';
import { joinPrompt, tagged } from '../../agent/prompt.ts';
import { repositoryMap } from '../../agent/repository-map.ts';
import { type Plan, plan, planner, question } from '../../agent/roles/planner.ts';
import { reply } from '../../agent/roles/responder.ts';
import { stopReason } from '../../store/stop-reason.ts';
import { createAgent } from '../agents.ts';
import type { PipelineContext } from '../context.ts';
import { checksPrompt, memoryPrompt, planPrompt } from '../prompts.ts';
import { requestText, type Task } from '../task.ts';
import { graphErrors } from './subtask-graph.ts';
import type { WorkingCopy } from './working-copy.ts';

const MAX_REFUSALS = 3;

const planned = z.union([plan, question, reply, z.object({ stop: stopReason })]);

/** The planning step: the task's own plan if it has one, or else the planner's plan, question or answer. */
export function makePlan(
  pipeline: PipelineContext,
  task: Task,
  workingCopy: WorkingCopy,
): Promise<z.infer<typeof planned>> {
  return pipeline.journal.step('plan', planned, async () => {
    const given = task.earlier?.plan ?? task.approval?.plan;
    if (given) return given;
    pipeline.report({ kind: 'phase', phase: 'planning' });
    const access = {
      checkout: workingCopy.checkout,
      writable: false,
      mayRun: true,
      installed: () => workingCopy.installed,
    };
    let refusals = 0;
    const validate = async (result: Plan | { question: string } | { answer: string }) => {
      const errors = 'subtasks' in result ? graphErrors(result.subtasks).join(' ') : '';
      if (!errors) return undefined;
      if (++refusals <= MAX_REFUSALS) return `The plan was not taken. ${errors} Correct that, and submit it again.`;
      throw new FatalError(
        'blocked',
        `The planner gave no workable plan. ${errors}`,
        'Split the task into smaller ones.',
      );
    };
    const { conversation, instructions } = createAgent(pipeline, access, { name: 'planner', role: planner, validate });
    const request = async () => {
      const files =
        task.start === pipeline.trusted ? pipeline.trustedFiles : await pipeline.repository.entries(task.start);
      return joinPrompt(
        await instructions.covering([]),
        tagged('files', repositoryMap(files.map(({ path }) => path))),
        checksPrompt(pipeline.verifier.commands),
        memoryPrompt(pipeline.memory, `${task.title}\n${task.body}`),
        requestText('task', task),
        task.declined &&
          joinPrompt(planPrompt(task.declined), 'A maintainer did not approve that plan. Make a new one.'),
        task.start !== task.base && `The checkout holds earlier work on this task: see \`git diff ${task.base}\`.`,
      );
    };
    return catchFatal(conversation.ask(1, request));
  });
}
