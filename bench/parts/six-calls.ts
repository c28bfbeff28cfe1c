import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type App, solveOne, solving, withApp } from '../app.ts';
import type { Spawn } from '../app-process.ts';
import { covered, measureTime, median, repeat } from '../clock.ts';
import { measurePeer } from '../peer/peer.ts';
import { inScratch } from '../scratch.ts';
import { MANY_RUNS, measureMemory, measureTimings, type Side, type Timings } from '../side.ts';
import { bytes, mebibytes, ms, type Options, type Row, versus } from '../table.ts';
import { FILES, makeRepository, SIX_CALLS, TEST_COMMAND } from '../task.ts';

const isSandbox = ({ args }: Spawn) => args.some((arg) => arg.endsWith('/bwrap'));

function withSide<T>(work: (side: Side) => Promise<T>): Promise<T> {
  return inScratch(async (dir) => {
    await makeRepository(dir, FILES);
    const bare = () => promisify(execFile)('bash', ['-c', TEST_COMMAND], { cwd: dir });
    const testMs = median(await repeat(5, () => measureTime(bare)));
    const toSide = (app: App): Side => ({
      pid: app.pid,
      recorder: app.recorder,
      async run() {
        const { opened, spawns, ...run } = await solveOne(app);
        // Of each test run, only what it takes with no sandbox and no reporter is the repository's own.
        const own = spawns
          .filter((spawn) => isSandbox(spawn) && spawn.args.some((arg) => arg.includes(TEST_COMMAND)))
          .map(({ from, to }) => ({ from: Math.max(from, to - testMs), to: Math.min(to, opened) }));
        return { ...run, wholeMs: opened - run.started - covered(own), grossMs: opened - run.started };
      },
      runMany: async (count) => void (await app.label(count)),
    });
    return withApp(dir, solving(SIX_CALLS), (app) => work(toSide(app)));
  });
}

export async function latency({ rounds, peer }: Options): Promise<Row[]> {
  // The two sides take turns, since a shared machine's speed drifts within a minute.
  const taken = await withSide((side) =>
    repeat(rounds, async () => ({
      ...(await measurePeer<Record<'anew' | 'loaded', Timings>>(peer, 'timings')),
      ours: await measureTimings(side),
    })),
  );
  const middle = (side: keyof (typeof taken)[number], key: keyof Timings) =>
    median(taken.map((round) => round[side][key]));
  const row = (figure: string, key: keyof Timings) =>
    versus(figure, middle('ours', key), middle('anew', key), key === 'firstBytes' ? bytes : ms);
  return [
    row('Webhook to first model request', 'first'),
    versus('… against the peer with its SDK loaded', middle('ours', 'first'), middle('loaded', 'first'), ms),
    row('Reply to next request: view', 'view'),
    row('… edit', 'edit'),
    row('… search', 'search'),
    row(`… bash, running \`${TEST_COMMAND}\``, 'bash'),
    row("The coder's first request", 'firstBytes'),
    row("Label to pull request, less the repository's commands", 'whole'),
    row("… with the repository's commands", 'gross'),
  ];
}

export async function memory({ rounds, peer }: Options): Promise<Row[]> {
  type Memory = Awaited<ReturnType<typeof measureMemory>>;
  const theirs = await measurePeer<Memory>(peer, 'memory', rounds);
  const ours = await withSide((side) => measureMemory(side, rounds));
  const further = ({ one, many }: Memory) => (many - one) / (MANY_RUNS - 1);
  return [
    versus('Memory for each further concurrent run', further(ours), further(theirs), mebibytes),
    versus('… in all, with one run', ours.one, theirs.one, mebibytes),
    versus(`… in all, with ${MANY_RUNS}`, ours.many, theirs.many, mebibytes),
  ];
}
