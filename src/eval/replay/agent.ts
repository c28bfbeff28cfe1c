import { tmpdir } from 'node:os';
import { addSpend, NOTHING_SPENT, type Spend, spend } from '../../agent/budget.ts';
import { RetryLater } from '../../agent/errors.ts';
import { errorMessage, UserError } from '../../config/user-error.ts';
import type { RunContext } from '../../pipelines/context.ts';
import { machineFault } from '../../sandbox/machine-fault.ts';
import type { Journal } from '../../store/journal.ts';
import type { EvalContext } from '../context.ts';

/** The agent that is being measured. It gets no memory and no operator's tools, which could know the answer. */
export type EvalAgent = Pick<RunContext, 'model' | 'prices'>;

/** All that these journals were charged. */
export async function spentIn(...journals: Journal[]): Promise<Spend> {
  const charges = await Promise.all(journals.map((journal) => journal.charges(spend)));
  return charges.flat().reduce(addSpend, NOTHING_SPENT);
}

/**
 * Runs a pipeline and measures it. A pipeline that throws has failed its task, as it would have in the App, unless the
 * cause lies outside the task: Ctrl-C, the model's API or this machine.
 */
export async function timed<T>(
  { source, config, ...shared }: EvalContext,
  run: EvalAgent & Pick<RunContext, 'workspace' | 'journal' | 'trusted' | 'baseDependencies'>,
  pipeline: (context: RunContext) => Promise<T>,
): Promise<{ ms: number; spent: Spend } & ({ ending: T } | { fault: string })> {
  // Of an earlier invocation, only the model's and the tools' time is on record.
  const started = Date.now() - (await spentIn(run.journal)).ms;
  const outcome = await pipeline({ ...shared, ...run, config: { ...config, approval: 'never' } }).then(
    (ending) => ({ ending }),
    (error) => {
      if (shared.signal.aborted || error instanceof RetryLater || machineFault(error, tmpdir())) throw error;
      return {
        fault: `${error instanceof UserError ? '' : 'Patchproof met a fault of its own: '}${errorMessage(error)}`,
      };
    },
  );
  return { ...outcome, ms: Date.now() - started, spent: await spentIn(run.journal) };
}
