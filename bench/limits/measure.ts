import { readFileSync, writeFileSync } from 'node:fs';
import { serveParent } from '../child.ts';
import { inScratch } from '../scratch.ts';
import { CASES } from './cases.ts';

export interface Cost {
  ms: number;
  mebibytes: number;
}

const TICK_MS = 10;

/** Of this process and the children that it has waited for. Unlike the clock's time, other work hardly changes it. */
function processorMs(): number {
  const { user, system } = process.cpuUsage();
  const [childUser, childSystem] = readFileSync('/proc/self/stat', 'utf8')
    .replace(/.*\) /, '')
    .split(' ')
    .slice(13, 15);
  return (user + system) / 1000 + (Number(childUser) + Number(childSystem)) * TICK_MS;
}

const peakMebibytes = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) / 1024;

function once(name: string, size: number): Promise<Cost> {
  return inScratch(async (dir) => {
    const work = await CASES[name]?.prepare(size, dir);
    globalThis.gc?.();
    // Makes the kernel forget the peak so far.
    writeFileSync('/proc/self/clear_refs', '5');
    const [time, memory] = [processorMs(), peakMebibytes()];
    await work?.();
    return { ms: processorMs() - time, mebibytes: Math.max(0, peakMebibytes() - memory) };
  });
}

serveParent<{ name: string; size: number }>(async ({ name, size }) => {
  // Loads and compiles the code, which would otherwise flatter the ratio.
  await once(name, Math.ceil((CASES[name]?.usual ?? 0) / 5));
  return once(name, size);
});
