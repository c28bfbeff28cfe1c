import { z } from 'zod';
import { examination } from '../../verify/own-work.ts';

const file = z.object({ path: z.string(), content: z.string() });

/** A test file of the examiner's that fails on the base for a right reason. */
const examFile = file.extend({
  /** Its tests that fail there. Absent if it does not load there, in which case all of its tests count. */
  tests: z.array(z.string()).optional(),
  /** The names that it needs in order to load, and that the base's code has nowhere. */
  awaits: z.array(z.string()).optional(),
});
export type ExamFile = z.infer<typeof examFile>;

/** The examiner's tests that the runtime kept. It is stored with a pull request, whose every head is held to it. */
export const exam = examination.pick({ limitations: true, cost: true, dispute: true }).extend({
  files: z.array(examFile),
  /** The data and helpers that those files read. */
  fixtures: z.array(file),
});
export type Exam = z.infer<typeof exam>;
