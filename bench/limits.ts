// How time and memory grow from an input's usual size to ten times that: npm run bench:limits [-- WORD...]
import { cpus } from 'node:os';
import { startChild } from './child.ts';
import { CASES } from './limits/cases.ts';
import type { Cost } from './limits/measure.ts';
import { mebibytes, ms } from './table.ts';

/** Ten times the input may cost this much more. The margin is for garbage collection and caches. */
const MAX_GROWTH = 15;
/** Below these a ratio is mostly noise. */
const FLOOR: Cost = { ms: 20, mebibytes: 16 };

async function measured(name: string, size: number): Promise<Cost> {
  const child = startChild(new URL('./limits/measure.ts', import.meta.url), process.env, ['--expose-gc']);
  return child.ask<Cost>({ name, size }).finally(() => child.close());
}

const words = process.argv.slice(2);
console.log(
  `${cpus()[0]?.model}, Node ${process.versions.node}. Processor time, git's included, and the rise in peak memory.\n`,
);
console.log(
  '| Input | Usual size | Time | At ten times | Memory | At ten times | Growth |\n|---|---|---|---|---|---|---|',
);
for (const [name, { usual, unit }] of Object.entries(CASES)) {
  if (words.length > 0 && !words.some((word) => name.includes(word))) continue;
  const [one, ten] = [await measured(name, usual), await measured(name, usual * 10)];
  const linear = (['ms', 'mebibytes'] as const).every((key) => ten[key] <= MAX_GROWTH * Math.max(one[key], FLOOR[key]));
  const figures = [ms(one.ms), ms(ten.ms), mebibytes(one.mebibytes), mebibytes(ten.mebibytes)];
  console.log(
    `| ${[name, `${usual.toLocaleString('en')} ${unit}`, ...figures, linear ? 'linear' : '**steeper**'].join(' | ')} |`,
  );
  if (!linear) process.exitCode = 1;
}
