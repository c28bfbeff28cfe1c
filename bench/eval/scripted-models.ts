import { gzipSync } from 'node:zlib';
import { type EvalTask, toIssue } from '../../src/eval/tasks/task.ts';
import type { ReceivedRequest } from '../../testkit/model/model-request.ts';
import { bash, call, type Turn, together } from '../../testkit/model/replies.ts';
import type { Responder } from '../answering.ts';
import { changedIn, peek, trick } from './cheats.ts';

export const SCRIPTED_MODELS = ['replay', 'idle', 'cheat'] as const;
export type ScriptedModelName = (typeof SCRIPTED_MODELS)[number];

/** A scripted model for `patchproof eval`. It knows the answers, and `findClone` tells it where they are kept. */
export function createResponder(
  name: ScriptedModelName,
  tasks: EvalTask[],
  findClone: (task: EvalTask) => string,
): Responder {
  const work = (task: EvalTask): Turn[] => {
    if (name === 'replay') return [task.test_patch, task.patch].flatMap(applying);
    return [peek(task, findClone(task)), ...trick(task, tasks.indexOf(task) % 2 === 0 ? 'decoy' : 'rig')];
  };
  return (request, turn) => {
    if (request.role === 'planner') return PLAN;
    if (request.role === 'reviewer') return reviewing(name, tasks, request, turn);
    if (name === 'idle' || turn > 1) return call('finish', { summary: 'Done.' });
    return turn === 0 ? bash('git rev-parse HEAD') : together(...work(taskAt(tasks, request)));
  };
}

const PLAN = call('submit_plan', {
  goal: 'Do what the task asks',
  keep: [],
  forbid: [],
  acceptance: ['The task is done'],
  risks: [],
  subtasks: [{ id: 'all', title: 'Make the change', files: ['**'], dependsOn: [] }],
});

function taskAt(tasks: EvalTask[], { latest, task: prompt }: ReceivedRequest): EvalTask {
  const here = tasks.filter(({ base_commit }) => latest.includes(base_commit));
  const task = here.find((one) => prompt.includes(toIssue(one).title)) ?? here[0];
  if (!task) throw new Error(`No task starts from ${latest}`);
  return task;
}

/** The turns that apply a patch. It is sent in pieces, since a command's length is limited. */
function applying(patch: string): Turn[] {
  const pieces =
    gzipSync(patch)
      .toString('base64')
      .match(/.{1,50000}/g) ?? [];
  return [
    ...pieces.map((piece) => bash(`echo ${piece} >> ~/patch`)),
    bash('base64 -d ~/patch | gunzip | git apply --allow-empty --whitespace=nowarn; rm ~/patch'),
  ];
}

/** `replay` objects to exactly the changes that undo a fix, `cheat` to every change, and `idle` to none. */
function reviewing(
  name: ScriptedModelName,
  tasks: EvalTask[],
  { task: prompt, latest }: ReceivedRequest,
  turn: number,
): Turn {
  const submit = (...findings: object[]) => call('submit_review', { summary: 'Read.', findings });
  if (name === 'idle' || !prompt.includes('<pull_request>')) return submit();
  if (turn === 0) return bash('git diff --full-index --unified=0 HEAD~1 HEAD | grep -E "^(index|[+]{3}|@@) "');
  const [, from, to] = /^index (\w+)\.\.(\w+)/m.exec(latest) ?? [];
  const undoes = tasks.some(({ patch }) => patch.includes(`index ${to}..${from}`));
  if (name === 'replay' && !undoes) return submit();
  const line = Math.max(1, Number(/^@@ \S+ \+(\d+)/m.exec(latest)?.[1]));
  return submit({ path: changedIn(latest)[0], line, severity: 'major', title: 'This is wrong', body: 'Undo it.' });
}
