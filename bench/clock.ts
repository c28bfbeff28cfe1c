import { summarise } from '../src/eval/report/statistics.ts';

/** Milliseconds on the system's monotonic clock, which every process shares. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export const median = (values: number[]) => summarise(values).median;

export async function measureTime(work: () => Promise<unknown>): Promise<number> {
  const started = now();
  await work();
  return now() - started;
}

/** Runs `work` several times, one after another so that no measurement disturbs the next. */
export async function repeat<T>(times: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await work());
  return results;
}

/** The time that at least one of the spans covers. */
export function covered(spans: { from: number; to: number }[]): number {
  let reached = Number.NEGATIVE_INFINITY;
  let total = 0;
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return total;
}
