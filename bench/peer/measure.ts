// Runs inside the peer's confinement, beside its scripted model, and prints one part's figures as JSON.
import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { call, say, type Turn } from '../../testkit/model/replies.ts';
import type { Responder } from '../answering.ts';
import { startChild } from '../child.ts';
import { now, repeat } from '../clock.ts';
import { found, Recorder } from '../recorder.ts';
import { measureMemory, measureTimings, type Run, type Side } from '../side.ts';
import { FILES, ISSUE, makeRepository, SIX_CALLS, type Step } from '../task.ts';

const [entry, part, rounds] = process.argv.slice(2);

function turnFor(step: Step, cwd: string): Turn {
  if (step.tool === 'search') return call('Grep', { pattern: step.pattern, output_mode: 'content' });
  if (step.tool === 'bash') return call('Bash', { command: step.command });
  const file_path = join(cwd, step.path);
  if (step.tool === 'view') return call('Read', { file_path });
  return call('Edit', { file_path, old_string: step.old, new_string: step.replacement });
}

const respond: Responder = ({ body, text, latest }, turn) => {
  const step = body.tools.length > 0 ? SIX_CALLS[turn] : undefined;
  if (step) return turnFor(step, found(/\/tmp\/repo-[\w-]+/.exec(text)?.[0], 'naming its folder'));
  if (turn === SIX_CALLS.length && !/pass 2/.test(text)) throw new Error(`The tests did not pass: ${latest}`);
  return say('Math.abs dropped the sign.');
};

/** Removes the beta fields that the scripted model refuses. Sizes are taken before this, as the requests arrive. */
function withoutBetas(json: string): string {
  const body = JSON.parse(json);
  delete body.context_management;
  delete body.thinking?.display;
  for (const message of body.messages) delete message.output_config;
  return JSON.stringify(body);
}

const recorder = await Recorder.start(respond, { adapt: withoutBetas });

/** A process that holds the SDK, with an empty home. */
function startDriver() {
  return startChild(new URL('driver.js', import.meta.url), {
    PATH: process.env.PATH,
    HOME: mkdtempSync('/tmp/home-'),
    ...recorder.model.env,
    PEER_ENTRY: entry,
    // With no network, waiting for these would count against the peer.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  });
}

const newFolder = () => makeRepository(`/tmp/repo-${randomUUID()}`, FILES);
const query = (driver: ReturnType<typeof startDriver>, folders: string[]) =>
  driver.ask<{ started: number; ended: number }[]>({ folders, prompt: `${ISSUE.title}\n\n${ISSUE.body}` });

function toRun(started: number, ended: number): Run {
  const calls = recorder.take().filter(({ call }) => call?.hasTools);
  found(calls[SIX_CALLS.length], 'its last call');
  return { started, calls, coding: calls, wholeMs: ended - started };
}

/** As an action runs it: in a new process for each task. */
async function runAnew(): Promise<Run> {
  const folder = await newFolder();
  const started = now();
  const driver = startDriver();
  const results = await query(driver, [folder]).finally(driver.close);
  return toRun(started, found(results[0], 'a result').ended);
}

/** As a server would run it: from one process that has loaded the SDK already. */
async function loaded<T>(measure: (side: Side) => Promise<T>): Promise<T> {
  const driver = startDriver();
  return measure({
    pid: driver.pid,
    recorder,
    async run() {
      const { started, ended } = found((await query(driver, [await newFolder()]))[0], 'a result');
      return toRun(started, ended);
    },
    runMany: async (count) => void (await query(driver, await repeat(count, newFolder))),
  }).finally(driver.close);
}

try {
  const figures =
    part === 'memory'
      ? await loaded((side) => measureMemory(side, Number(rounds)))
      : { anew: await measureTimings({ run: runAnew }), loaded: await loaded(measureTimings) };
  console.log(JSON.stringify(figures));
} finally {
  await recorder.close();
}
