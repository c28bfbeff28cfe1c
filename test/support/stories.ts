import { bash, call, create, replace, together } from '../../testkit/model/replies.ts';
import {
  DIAMOND,
  EDITS,
  FEATURE,
  FOR_CONFLICT,
  featurePlan,
  finishingSubtask,
  forSubtask,
  RESOLVED,
} from './feature.ts';
import { scriptByTurn } from './fleet.ts';
import { addTest, finding, finishing, fix, ISSUE, plan, reproduced, submitReview, submitTest } from './scripts.ts';

const minor = submitReview(finding({ severity: 'minor' }));

/** Runs that end `proven` however often they are interrupted. Each scripts the model, and returns its issue. */
export const STORIES = {
  /** The first round's test fails, so there is a second. One edit is a command's, and one would fail if made twice. */
  fix(model) {
    const secondTry = together(bash("echo '// Signs count.' >> double.js"), fix);
    scriptByTurn(model, {
      planner: [plan()],
      examiner: [bash('ls test'), submitTest('doubles -7', -7, -14)],
      coder: [addTest, ...finishing(), secondTry, ...finishing()],
      reviewer: [minor],
    });
    return ISSUE;
  },

  /** Four subtasks, of which two run side by side and conflict. */
  subtasks(model) {
    scriptByTurn(model, { planner: [featurePlan()], reviewer: [submitReview()] });
    for (const { id } of DIAMOND) scriptByTurn(model, { coder: [EDITS[id], ...finishingSubtask(id)] }, forSubtask(id));
    scriptByTurn(
      model,
      { coder: [create('operations.js', RESOLVED), call('finish', { summary: 'Kept both.' })] },
      FOR_CONFLICT,
    );
    return FEATURE;
  },

  /** The reviewer reproduces a bug, which is fixed before anything is published. */
  review(model) {
    const capped = 'Math.min(n * 2, 10)';
    scriptByTurn(model, {
      planner: [plan()],
      coder: [together(addTest, replace('double.js', 'Math.abs(n) * 2', capped)), ...finishing()],
      reviewer: [({ task }) => (task.includes('repro-100') ? minor : submitReview(reproduced()))],
    });
    const fixed = finishing({ title: 'Drop the cap', covers: [] });
    scriptByTurn(model, { coder: [replace('double.js', capped, 'n * 2'), ...fixed] }, { when: '<findings>' });
    return ISSUE;
  },
};
