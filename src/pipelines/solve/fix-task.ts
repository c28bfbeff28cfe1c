import { posix } from 'node:path';
import type { Plan } from '../../agent/roles/planner.ts';
import { fenced } from '../../report/markdown.ts';
import { rangeText } from '../../review/finding.ts';
import type { RecordedFinding } from '../../review/record.ts';

/**
 * The task of fixing findings. They already say what is wrong and where, so it comes with a plan and needs no planner.
 * With `isDecided`, maintainers have said how to fix them, and that counts for more than the reviewer's tests.
 */
export function fixTask(findings: RecordedFinding[], isDecided = false) {
  const rule = isDecided
    ? 'must pass. Change it only where it contradicts what the maintainers decided in the discussion'
    : 'must pass unaltered; put other tests in other files';
  const seed = new Map<string, string>();
  const descriptions = findings.map((finding) => {
    const files = (finding.proof && finding.repro?.files) || [];
    const clash = files.some(({ path }) => seed.has(posix.normalize(path)));
    if (!clash) for (const { path, content } of files) seed.set(posix.normalize(path), content);
    const test = clash
      ? `Add this test too; its file's name is taken:\n${files.map(({ content }) => fenced(content)).join('\n')}`
      : files.length > 0
        ? `Its test is in the checkout (${files.map(({ path }) => path).join(', ')}) and ${rule}.`
        : 'It is unconfirmed: write a failing test first, and leave the code alone if there is no fault.';
    const suggestion =
      finding.suggestion === undefined ? [] : [`The reviewer suggested:\n${fenced(finding.suggestion)}`];
    return [`## ${finding.title} (${rangeText(finding)})`, finding.body, ...suggestion, test].join('\n\n');
  });

  const plan: Plan = {
    goal: 'The open findings of the review are fixed, each by the smallest patch.',
    keep: ["The author's design and everything that the findings do not name"],
    forbid: [
      isDecided
        ? 'Any fix but the one that the maintainers decided on'
        : 'Altering the tests that reproduce the findings',
    ],
    acceptance: findings.map(({ title }) => `Fixed: ${title}`),
    risks: [],
    subtasks: findings.map(({ id, title, path, repro }) => ({
      id,
      title,
      dependsOn: [],
      files: [path, ...(repro?.files.map((file) => file.path) ?? [])],
    })),
    targets: isDecided ? [] : findings.flatMap(({ proof }) => proof?.tests ?? []),
  };
  return {
    title: 'Fix the review findings',
    body: [...descriptions, 'Write for people in the language of these findings.'].join('\n\n'),
    seed: [...seed].map(([path, content]) => ({ path, content })),
    ...(isDecided && { seedMayChange: true }),
    earlier: { plan },
  };
}
