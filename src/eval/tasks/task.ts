import { z } from 'zod';
import { UserError } from '../../config/user-error.ts';
import { parseLines, readIfPresent } from './json-lines.ts';

/** A list of tests. SWE-bench stores it as JSON inside a string. */
const testNames = z.preprocess((value) => {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}, z.array(z.string()));

/** One row of SWE-bench. Mined tasks are written in the same form. */
const evalTask = z.object({
  instance_id: z.string().min(1),
  repo: z.string().regex(/^(?!\.+(\/|$))[^/]+(\/(?!\.+$)[^/]+)?$/, 'must be a name, or owner/name'),
  base_commit: z.string().regex(/^[0-9a-f]{7,64}$/, 'must be a commit id'),
  problem_statement: z.string().trim().min(1),
  patch: z.string().min(1),
  test_patch: z.string(),
  FAIL_TO_PASS: testNames.refine((names) => names.length > 0, 'must name a test'),
  PASS_TO_PASS: testNames,
});
export type EvalTask = z.infer<typeof evalTask>;

const FORM = 'Each line must be one task, as `patchproof eval mine` writes them or as SWE-bench has them.';

export function parseTasks(file: string, text: string): EvalTask[] {
  const tasks = parseLines(file, text, evalTask, FORM);
  const repeated = [...Map.groupBy(tasks, (task) => task.instance_id)].find(([, same]) => same.length > 1);
  if (repeated) throw new UserError(`${file} holds ${repeated[0]} twice.`, 'Give each task its own instance_id.');
  return tasks;
}

export async function readTasks(file: string): Promise<EvalTask[]> {
  const text = await readIfPresent(file);
  const tasks = parseTasks(file, text ?? '');
  if (tasks.length > 0) return tasks;
  throw new UserError(
    `${file} ${text === undefined ? 'does not exist' : 'holds no task'}.`,
    'Make tasks with `patchproof eval mine`, or name a SWE-bench JSONL file.',
  );
}

/** A task's problem statement as an issue's title and body. */
export function toIssue({ problem_statement }: EvalTask): { title: string; body: string } {
  const [title = '', ...rest] = problem_statement.split('\n');
  return { title: title.trim(), body: rest.join('\n').trim() };
}
