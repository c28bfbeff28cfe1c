import { createInterface } from 'node:readline/promises';
import { z } from 'zod';
import { addSpend, NOTHING_SPENT, type Spend, spend } from '../agent/budget.ts';
import { machineSettings } from '../config/settings.ts';
import { UserError } from '../config/user-error.ts';
import { solve } from '../pipelines/solve.ts';
import { type Task, task as taskShape } from '../pipelines/task.ts';
import { printable } from '../report/sanitize.ts';
import { jsonText } from '../report/terminal.ts';
import { LocalRepository } from '../workspace/local-repository.ts';
import { NOBODY } from '../workspace/repository.ts';
import { type AgentOptions, withLocalAgent } from './local-agent.ts';
import { adviseOptions } from './option-advice.ts';
import { type RunResult, runJson, runText } from './run-result.ts';
import { UnfinishedRun } from './unfinished-run.ts';

interface RunOptions extends AgentOptions {
  json?: boolean;
  resume?: boolean;
}

/** `patchproof run`: solves a task onto a new branch, and exits with 0 if the change is ready to merge. */
export async function runCommand(text: string | undefined, options: RunOptions, signal: AbortSignal): Promise<number> {
  const [title = '', ...rest] = (text ?? '').trim().split('\n');
  if (!title && !options.resume)
    throw new UserError('The task is empty.', 'Say what should change: patchproof run "Fix …"');
  const local = await LocalRepository.find(process.cwd());
  const base = await local.resolveCommit('HEAD', 'The revision');
  const author = (await local.identity()) ?? NOBODY;
  const given = { title, body: rest.join('\n'), discussion: [], base, start: base, author };

  const identity = title ? [base, title, given.body] : undefined;
  const run = await UnfinishedRun.open(machineSettings(process.env).dataDir, local.repository.gitDir, identity);
  let result: RunResult | undefined;
  try {
    const task = await (await run.journal(1)).step('task', taskShape, async () => given);
    if (run.isResumed) console.error(printable(`Resuming the interrupted run of: ${task.title}`));
    if (await local.hasUncommittedChanges()) console.error('Uncommitted changes are left out: a run starts from HEAD.');
    result = withOptionAdvice(await solveAndAsk(local, run, task, options, signal), options);
  } finally {
    if (await run.close(result !== undefined)) console.error('To carry on from here: patchproof run --resume');
  }
  console.log(options.json ? jsonText(runJson(result)) : `\n${runText(result)}`);
  return 'answer' in result || ('solution' in result && result.solution.missing.length === 0) ? 0 : 1;
}

/** Runs the pipeline, and once more after each question that someone at the terminal answers. */
async function solveAndAsk(
  local: LocalRepository,
  run: UnfinishedRun,
  task: Task,
  options: RunOptions,
  signal: AbortSignal,
): Promise<RunResult> {
  const trusted = await local.resolveCommit(task.base, "The run's commit");
  const answers: NonNullable<Task['answers']> = [];
  let spent: Spend = NOTHING_SPENT;
  for (let pass = 1; ; pass++) {
    const journal = await run.journal(pass);
    const result = await withLocalAgent(local, { ...options, trusted, journal, spent, signal }, async (context) => {
      const solved = await solve(context, { ...task, answers });
      if ('unapproved' in solved) throw new Error('A task that cannot wait for approval did.');
      if (!('solution' in solved)) return solved;
      const { commit, subject } = solved.solution;
      const addBranch = () => local.addBranch(context.workspace.repository, commit, branchStem(subject));
      return { ...solved, branch: await journal.step('branch', z.string(), addBranch) };
    });
    spent = (await journal.charges(spend)).reduce(addSpend, spent);
    if (!('question' in result)) return { ...result, spent };
    const text = await journal.step('answer', z.string(), () => ask(result.question, signal));
    if (!text) return { ...result, spent };
    answers.push({ question: result.question, answer: { author: task.author.name, maintainer: true, text } });
  }
}

function withOptionAdvice(result: RunResult, options: AgentOptions): RunResult {
  if ('stop' in result) return { ...result, stop: { ...result.stop, next: adviseOptions(result.stop.next, options) } };
  if (!('solution' in result)) return result;
  const missing = result.solution.missing.map((reason) => adviseOptions(reason, options));
  return { ...result, solution: { ...result.solution, missing } };
}

/** The answer that is typed. Empty if there is no terminal, or the input ends. */
async function ask(question: string, signal: AbortSignal): Promise<string> {
  if (!process.stdin.isTTY) return '';
  // The terminal edits the line itself, so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(`\nThe planner asks: ${printable(question)}\nYour answer, or nothing to stop: `);
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  signal.throwIfAborted();
  return value.trim();
}

/** A branch's name from the first words of a commit's subject. */
function branchStem(subject: string): string {
  const words = subject
    .replace(/^\w+(\(.*?\))?!?: /, '')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return [...(words?.slice(0, 6).join('-') ?? 'task')].slice(0, 50).join('');
}
