import { join } from 'node:path';
import { SERVER_HEAP } from '../bin/setup/heap.js';
import { WEBHOOK_PATH } from '../src/http/webhooks.ts';
import { GitHubStandIn } from '../testkit/github/github-stand-in.ts';
import type { HostedRepository } from '../testkit/github/hosted-repository.ts';
import { bash, call, replace, search, type Turn, view } from '../testkit/model/replies.ts';
import { networkGuardFlag } from '../testkit/network-guard.ts';
import type { Responder } from './answering.ts';
import type { Spawn } from './app-process.ts';
import { startChild } from './child.ts';
import { now, repeat } from './clock.ts';
import { type Exchange, found, Recorder } from './recorder.ts';
import { inScratch } from './scratch.ts';
import { MANY_RUNS } from './side.ts';
import { ISSUE, type Step } from './task.ts';

const PLAN = call('submit_plan', {
  goal: 'double keeps the sign',
  keep: ['Positive numbers'],
  forbid: ['New packages'],
  acceptance: ['double(-2) is -4'],
  risks: [],
  subtasks: [{ id: 'sign', title: 'Drop Math.abs', files: ['src/**', 'test/**'], dependsOn: [] }],
});
const FINISH = call('finish', { summary: 'Math.abs dropped the sign.' });

/** The requests of a run besides the coder's steps: a plan, `finish` before and after seeing the diff, and a review. */
export const OTHER_TURNS = 4;

function turnFor(step: Step): Turn {
  if (step.tool === 'search') return search(step.pattern);
  if (step.tool === 'view') return view(step.path);
  return step.tool === 'edit' ? replace(step.path, step.old, step.replacement) : bash(step.command);
}

/** A whole run in which the coder takes these steps. */
export function solving(steps: Step[]): Responder {
  return ({ role }, turn) => {
    if (role === 'planner') return PLAN;
    if (role === 'reviewer') return call('submit_review', { summary: 'Read the change.', findings: [] });
    const step = steps[turn];
    return step ? turnFor(step) : FINISH;
  };
}

export interface App {
  pid: number;
  dataDir: string;
  recorder: Recorder;
  repo: HostedRepository;
  /** Labels new issues, and waits until the App is idle. */
  label(count?: number): Promise<{ started: number; exchanges: Exchange[]; spawns: Spawn[] }>;
}

/** The real App in a process of its own, with the sandbox and durable writes on, installed on the repository `from`. */
export function withApp<T>(from: string, respond: Responder, work: (app: App) => Promise<T>): Promise<T> {
  return inScratch(async (dir) => {
    const [github, recorder] = await Promise.all([GitHubStandIn.start(), Recorder.start(respond)]);
    const dataDir = join(dir, 'data');
    const { PATH, HOME, BENCH_PROFILE } = process.env;
    const local = { HOST: '127.0.0.1', PORT: '0', LOG_LEVEL: 'warn', GITHUB_WRITE_SPACING: 'off' };
    const env = { PATH, HOME, ...github.env, ...recorder.model.env, ...local };
    const child = startChild(
      new URL('app-process.ts', import.meta.url),
      { ...env, DATA_DIR: dataDir, CONCURRENCY: String(MANY_RUNS) },
      [...SERVER_HEAP, networkGuardFlag(), ...(BENCH_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${BENCH_PROFILE}`] : [])],
    );
    const idle = async () => {
      await github.settled();
      return child.ask<{ url: string; spawns: Spawn[] }>({});
    };
    try {
      const repo = await github.addRepository('example/double', { from });
      github.webhookUrl = (await idle()).url + WEBHOOK_PATH;
      const label: App['label'] = async (count = 1) => {
        const issues = await repeat(count, () => repo.openIssue(ISSUE));
        await idle();
        const started = now();
        await Promise.all(issues.map(({ number }) => repo.label(number, 'agent')));
        const { spawns } = await idle();
        return { started, spawns, exchanges: recorder.take().filter(({ arrived }) => arrived >= started) };
      };
      return await work({ pid: child.pid, dataDir, recorder, repo, label });
    } finally {
      await child.close();
      await Promise.all([github.close(), recorder.close()]);
    }
  });
}

/** Labels one issue, and holds the App to a proven pull request, so that a run that broke is never timed. */
export async function solveOne(app: App) {
  const pulls = app.repo.pulls.length;
  const { started, exchanges, spawns } = await app.label();
  const pull = app.repo.pulls[pulls];
  if (!pull?.comments.some(({ body }) => body.includes('verdict=proven'))) {
    throw new Error(`The run ended without a proven pull request. ${pull?.comments[0]?.body ?? ''}`);
  }
  const calls = exchanges.filter(({ call }) => call);
  const opened = found(
    exchanges.find(({ route }) => /^POST .*\/pulls$/.test(route)),
    'a pull request',
  ).answered;
  return { started, opened, spawns, calls, coding: calls.filter(({ call }) => call?.role === 'coder') };
}
