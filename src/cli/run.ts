import { UserError } from '../config/user-error.ts';
import { type Solution, solve } from '../pipelines/solve.ts';
import { paragraphs } from '../report/markdown.ts';
import { printable } from '../report/sanitize.ts';
import { evidenceText, reviewText, section } from '../report/terminal.ts';
import { formatCost } from '../report/wording.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { NOBODY } from '../workspace/repository.ts';
import { withLocalAgent } from './local-agent.ts';
import { paintFor } from './screen.ts';

/** `patchproof run`: solves a task onto a new branch, and exits with 0 if the change is ready to merge. */
export async function runCommand(text: string, options: { config?: string }, signal: AbortSignal): Promise<number> {
  const [title = '', ...rest] = text.trim().split('\n');
  if (!title) throw new UserError('The task is empty.', 'Say what should change: patchproof run "Fix …"');
  const local = await LocalRepository.find(process.cwd());
  const base = await local.resolveCommit('HEAD', 'The revision');
  const task = {
    title,
    body: rest.join('\n'),
    discussion: [],
    base,
    start: base,
    author: (await local.identity()) ?? NOBODY,
  };

  const result = await withLocalAgent(local, { trusted: base, configFile: options.config, signal }, async (context) => {
    const solved = await solve(context, task);
    if ('unapproved' in solved) throw new Error('A task that cannot wait for approval did.');
    if (!('solution' in solved)) return solved;
    const { commit, subject } = solved.solution;
    return { ...solved, branch: await local.addBranch(context.workspace.repository, commit, branchStem(subject)) };
  });

  if ('solution' in result) {
    console.log(`\n${solutionText(result.solution, result.branch)}`);
    return result.solution.missing.length === 0 ? 0 : 1;
  }
  const message =
    'stop' in result
      ? `${result.stop.reason}\n\nNo branch was made. ${result.stop.next}`
      : `The planner asks: ${result.question}\n\nRun this again with the answer in the task.`;
  console.log(`\n${printable(message)}`);
  return 1;
}

/** A branch's name from the first words of a commit's subject. */
function branchStem(subject: string): string {
  const words = subject
    .replace(/^\w+(\(.*?\))?!?: /, '')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return [...(words?.slice(0, 6).join('-') ?? 'task')].slice(0, 50).join('');
}

function solutionText({ summary, evidence, round, missing, spent }: Solution, branch: string): string {
  const paint = paintFor(process.stdout);
  return paragraphs(
    section(paint, "The model's summary, which is not evidence", printable(summary).split('\n').filter(Boolean)),
    round.read && reviewText(paint, round.review),
    evidenceText(paint, evidence, round.review),
    section(paint, 'Not ready to merge', missing.map(printable)),
    `The change is on the branch ${paint('bold', branch)}; your files and HEAD are as they were.\nCost: ${formatCost(spent)}`,
  );
}
