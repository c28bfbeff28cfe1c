// Runs inside the peer's confinement, beside its scripted model, and prints one part's figures as JSON.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { call, say, type Turn } from '../../src/demo/model/replies.ts';
import type { Responder } from '../answering.ts';
import { startChild } from '../child.ts';
import { repeat } from '../clock.ts';
import { found, Recorder } from '../recorder.ts';
import { measureMemory, measureTimings, type Side } from '../side.ts';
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

/** Sizes are taken before this, as the requests arrive. */
function withoutBetas(json: string): string {
  const body = JSON.parse(json);
  delete body.context_management;
  delete body.thinking?.display;
  for (const message of body.messages) delete message.output_config;
  return JSON.stringify(body);
}

const recorder = await Recorder.start(respond, { adapt: withoutBetas });

const { PATH, HOME } = process.env;
const driver = startChild(new URL('driver.js', import.meta.url), {
  PATH,
  HOME,
  ...recorder.model.env,
  PEER_ENTRY: entry,
  // With no network, waiting for these would count against the peer.
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
});

async function query(count: number) {
  const folders = await repeat(count, () => makeRepository(`/tmp/repo-${randomUUID()}`, FILES));
  return driver.ask<{ started: number; ended: number }[]>({ folders, prompt: `${ISSUE.title}\n\n${ISSUE.body}` });
}

const side: Side = {
  pid: driver.pid,
  recorder,
  async run() {
    const { started, ended } = found((await query(1))[0], 'a result');
    const calls = recorder.take().filter(({ call }) => call?.hasTools);
    found(calls[SIX_CALLS.length], 'its last call');
    return { started, calls, coding: calls, wholeMs: ended - started };
  },
  runMany: async (count) => void (await query(count)),
};

try {
  console.log(
    JSON.stringify(part === 'memory' ? await measureMemory(side) : await measureTimings(side, Number(rounds))),
  );
} finally {
  if (recorder.model.refusals.length > 0) console.error(recorder.model.refusals.join('\n'));
  await driver.close();
  await recorder.close();
}
