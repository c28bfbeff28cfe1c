import { z } from 'zod';
import { brief, tagged } from '../agent/brief.ts';
import { stop, unlessHalted } from '../agent/halt.ts';
import { repositoryMap } from '../agent/repository-map.ts';
import { plan, planner, question } from '../agent/roles/planner.ts';
import { checksBrief } from './briefs.ts';
import type { Draft } from './draft.ts';
import { hire } from './hiring.ts';
import { requestText, type Task } from './task.ts';
import type { Workshop } from './workshop.ts';

const planned = z.union([plan, question, z.object({ stop })]);

export function makePlan(shop: Workshop, task: Task, draft: Draft): Promise<z.infer<typeof planned>> {
  return shop.journal.step('plan', planned, async () => {
    if (task.earlier?.plan) return task.earlier.plan;
    shop.report({ kind: 'phase', phase: 'planning' });
    const place = { checkout: draft.checkout, writable: false, mayRun: true, installed: () => draft.installed };
    const model = shop.config.model.planner;
    const { conversation, instructions } = hire(shop, place, { name: 'planner', role: planner, model });
    const request = async () => {
      const files = task.start === shop.trusted ? shop.trustedFiles : await shop.repository.entries(task.start);
      return brief(
        await instructions.covering([]),
        tagged('files', repositoryMap(files.map(({ path }) => path))),
        checksBrief(shop.verifier.commands),
        requestText('task', task),
        task.start !== task.base && `The checkout holds earlier work on this task: see \`git diff ${task.base}\`.`,
      );
    };
    return unlessHalted(conversation.ask(1, request));
  });
}
