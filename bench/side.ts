import { readdirSync, readFileSync } from 'node:fs';
import type { Responder } from './answering.ts';
import { median, repeat } from './clock.ts';
import { type Exchange, found, gapsBetween, type Recorder } from './recorder.ts';
import { SIX_CALLS, type Step } from './task.ts';

/** One run of the six calls. */
export interface Run {
  started: number;
  /** Every request to the model that offered it tools. */
  calls: Exchange[];
  /** Those of the conversation that did the work. */
  coding: Exchange[];
  wholeMs: number;
  /** With the repository's commands, if `wholeMs` leaves them out. */
  grossMs?: number;
}

/** An agent in a process that is already up. */
export interface Side {
  pid: number;
  recorder: Recorder;
  run(): Promise<Run>;
  /** Starts runs side by side, and resolves when all have ended. */
  runMany(count: number): Promise<void>;
}

export type Timings = Record<'first' | Step['tool'] | 'firstBytes' | 'whole' | 'gross', number>;

/** The timings of one run, right after another that warms everything up. */
export async function measureTimings(side: Pick<Side, 'run'>): Promise<Timings> {
  await side.run();
  const { started, calls, coding, wholeMs, grossMs } = await side.run();
  const turn = (tool: Step['tool']) =>
    median(gapsBetween(coding).filter((_, index) => SIX_CALLS[index]?.tool === tool));
  return {
    first: found(calls[0], 'the model').arrived - started,
    search: turn('search'),
    view: turn('view'),
    edit: turn('edit'),
    // The median of both together would be one or the other.
    bash: turn('bash'),
    firstBytes: found(coding[0], 'its work').bytes,
    whole: wholeMs,
    gross: grossMs ?? wholeMs,
  };
}

/** How many runs are held at once: enough that the garbage collector's timing does not decide the figure. */
export const MANY_RUNS = 8;

/** MiB of a side's processes while one run, and then many, wait for the model after their six calls. */
export async function measureMemory(side: Side, rounds: number): Promise<{ one: number; many: number }> {
  const { recorder } = side;
  const plain = recorder.respond;
  const whileHeld = async (count: number) => {
    const all = Promise.withResolvers<number>();
    let waiting = 0;
    const holding: Responder = async (request, turn) => {
      if (turn === SIX_CALLS.length) {
        if (++waiting === count) all.resolve(proportionalMiB(side.pid));
        await all.promise;
      }
      return plain(request, turn);
    };
    recorder.respond = holding;
    await side.runMany(count);
    recorder.take();
    return found(waiting === count ? await all.promise : undefined, 'its last call');
  };
  await side.run();
  // The single runs are measured first, since a process does not give back the memory that many runs made it take.
  const one = median(await repeat(rounds, () => whileHeld(1)));
  return { one, many: median(await repeat(rounds, () => whileHeld(MANY_RUNS))) };
}

/** PSS, which shares out the pages that processes have in common, of a process and all below it but its sandboxes. */
function proportionalMiB(pid: number): number {
  const read = (file: string) => {
    try {
      return readFileSync(`/proc/${file}`, 'utf8');
    } catch {
      return '';
    }
  };
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const children = Map.groupBy(pids, (one) => /^PPid:\s+(\d+)/m.exec(read(`${one}/status`))?.[1]);
  const sum = (one: string): number =>
    Number(/^Pss:\s+(\d+)/m.exec(read(`${one}/smaps_rollup`))?.[1] ?? 0) +
    (children.get(one) ?? [])
      .filter((child) => !read(`${child}/cmdline`).includes('/bwrap\0'))
      .reduce((total, child) => total + sum(child), 0);
  return sum(String(pid)) / 1024;
}
