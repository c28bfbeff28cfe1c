import { tmpdir } from 'node:os';
import { z } from 'zod';
import { RetryLater } from '../agent/errors.ts';
import { UserError } from '../config/user-error.ts';
import { digest } from '../ecosystems/shared/tree.ts';
import { machineFault } from '../sandbox/machine-fault.ts';
import type { EvalContext } from './context.ts';
import { type EvalAgent, spentIn } from './replay/agent.ts';
import { replayFix } from './replay/fix.ts';
import { replayReview } from './replay/review.ts';
import { ModelUnavailable } from './replay/strict-model.ts';
import type { ResultStore } from './result-store.ts';
import {
  type EvalKind,
  fixResult,
  type Report,
  report,
  reviewPair,
  type TaskResult,
  taskSummary,
  unusable,
} from './results.ts';
import type { EvalTask } from './tasks/task.ts';
import { Unusable } from './tasks/upstream.ts';

const result = z.union([fixResult, reviewPair]);

interface Entry {
  task: EvalTask;
  context: EvalContext;
}

/** One evaluation: a kind of replay over some tasks, with its results in one store. */
export interface Evaluation {
  kind: EvalKind;
  name: string;
  entries: Entry[];
  agent: EvalAgent;
  resultStore: ResultStore;
  budgetUsd: number;
  /** Whatever else the results depend on, such as the version of Patchproof, by name. */
  terms: Record<string, unknown>;
}

/**
 * How a replay ended. An `unusable` task cannot be graded here, and is left out of the figures. An `unfinished` one
 * has no result yet, for example because the machine ran short of memory, and is taken up again on the next
 * invocation.
 */
type TaskOutcome = { result: TaskResult } | { unusable: string } | { unfinished: string };

/** Is told when the replay of each task begins and ends. */
export interface Watcher {
  begin(task: EvalTask, number: number): void;
  end(outcome: TaskOutcome, spentUsd: number): void;
}

/** Records what the results depend on. Throws if the store holds work that was done on other terms. */
export async function pinTerms({ kind, entries, resultStore, terms }: Evaluation): Promise<void> {
  await resultStore.startOverIfUnpaid();
  for (const [what, value] of Object.entries(terms)) await resultStore.pin(what, digest(value));
  await resultStore.pin('kind of evaluation', kind);
  for (const { task, context } of entries) {
    await resultStore.pin(`configuration of ${task.repo}`, digest(context.config));
    await resultStore.pin(`version of the task ${task.instance_id}`, digest(task));
  }
}

/**
 * Replays, in order, the tasks that have no result yet. A task is begun only if the budget covers all that it may
 * cost, since one that was cut short would count as a failure. Returns the budget that the next would need, if any.
 */
export async function runRemainingTasks(evaluation: Evaluation, watcher: Watcher): Promise<number | undefined> {
  const { entries, resultStore, budgetUsd } = evaluation;
  for (const [index, entry] of entries.entries()) {
    const { journal, maxUsd, paid, replay } = await prepareReplay(evaluation, entry);
    if (await journal.result('result', result)) continue;
    const needed = (await resultStore.spentUsd()) - (await paid()).usd + maxUsd;
    // A task that was unusable is tried again, since the machine may have been fixed, but holds up no other.
    if (needed > budgetUsd && (await journal.result('unusable', unusable))) continue;
    if (needed > budgetUsd) return needed;

    watcher.begin(entry.task, index + 1);
    await resultStore.deleteStep(journal, 'unusable');
    const { signal } = entry.context;
    let outcome: TaskOutcome;
    try {
      // Ctrl-C reaches git too, whose death must not be taken for a result.
      outcome = { result: await journal.step('result', result, () => replay().finally(() => signal.throwIfAborted())) };
    } catch (error) {
      outcome = classifyFailure(error, (await paid()).turns > 0);
      if ('unusable' in outcome) {
        const reason = outcome.unusable;
        await journal.step('unusable', unusable, async () => ({ ...taskSummary(entry.task), reason }));
      }
    }
    watcher.end(outcome, await resultStore.spentUsd());
  }
  return undefined;
}

/** What an error in a replay means for its task. An error that would end every other task too is thrown again. */
function classifyFailure(error: unknown, wasPaidFor: boolean): TaskOutcome {
  if (error instanceof ModelUnavailable) throw error;
  // A pipeline reports a fault of the machine by asking to be retried later.
  const fault = error instanceof RetryLater ? error : machineFault(error, tmpdir());
  if (fault) return { unfinished: `${fault.message} ${fault.remedy}` };
  if (!(error instanceof Unusable || error instanceof UserError)) throw error;
  // Once the model has worked on a task, leaving it out could drop a failure from the figures.
  return wasPaidFor ? { unfinished: error.message } : { unusable: error.message };
}

/** A task's cost and replay. Each of its pipelines has a journal and a budget; the first journal holds the result. */
async function prepareReplay({ kind, agent, resultStore }: Evaluation, { task, context }: Entry) {
  const journal = await resultStore.journal(task.instance_id);
  const untouched = kind === 'review' && (await resultStore.journal(task.instance_id, 'untouched'));
  const journals = untouched ? [journal, untouched] : [journal];
  return {
    journal,
    maxUsd: journals.length * context.config.budget.usd,
    paid: () => spentIn(...journals),
    replay: (): Promise<TaskResult> =>
      untouched
        ? replayReview(context, agent, task, { reverted: journal, untouched })
        : replayFix(context, agent, task, journal),
  };
}

/** The report of all tasks that have finished so far. */
export async function buildReport({ kind, name, entries, resultStore }: Evaluation): Promise<Report> {
  const journals = await Promise.all(entries.map(({ task }) => resultStore.journal(task.instance_id)));
  const stored = async <T>(step: string, schema: z.ZodType<T>) =>
    (await Promise.all(journals.map((journal) => journal.result(step, schema)))).filter(Boolean);
  return report.parse({
    version: 1,
    kind,
    name,
    models: [...new Set(entries.flatMap(({ context }) => Object.values(context.config.model)))],
    tasks: entries.length,
    results: await stored('result', result),
    unusable: await stored('unusable', unusable),
  });
}
