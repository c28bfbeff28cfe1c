import { expect, test } from 'vitest';
import { rulesFor } from '../../src/app/job-kinds.ts';
import { job } from '../../src/store/job.ts';

const KINDS = job.options.map(({ shape }) => shape.kind.value);

test.each([
  ['maintainersOnly', ['label', 'command', 'reply', 'rerun', 'changes']],
  // An answer on an issue carries on work that a maintainer asked for, whoever gives it.
  ['usesOutsiderShare', ['pull', 'queue']],
  ['quick', ['withdrawn', 'push', 'rerun']],
])('the kinds of job with the rule %s', (rule, expected) => {
  expect(KINDS.filter((kind) => rulesFor({ kind, command: 'retry' })[rule])).toEqual(expected);
});

test.each([
  ['cancel', false, true, 'cancel'],
  ['approve', false, undefined, 'retry'],
  ['fix', true, undefined, 'fix'],
  // These get only the help.
  ['fix', false, true, 'fix'],
  ['rerty', false, true, 'rerty'],
])('the command %s has rules of its own (on a pull request: %s)', (command, onPull, quick, retriedWith) => {
  expect(rulesFor({ kind: 'command', command, onPull })).toMatchObject({ maintainersOnly: true, quick, retriedWith });
});
