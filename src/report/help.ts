import { code, paragraphs, table } from './markdown.ts';

const COMMANDS = [
  ['retry', 'an issue', 'Starts again, with a new plan.'],
  ['retry', "the App's pull request", "Carries on from the branch's head and adds commits."],
  ['retry', 'any other pull request', 'The same as `/agent review`.'],
  [
    'review',
    'a pull request',
    "Runs the checks and reviews all of it. For an outsider's, this allows the present commit to run.",
  ],
  ['verify', 'a pull request', 'Runs the checks alone, with no model.'],
  [
    'fix',
    'a pull request',
    'Fixes the open findings, in a pull request against its branch or, for a fork, as suggestions.',
  ],
  ['help', 'anywhere', 'Shows this.'],
] as const;

export function helpNotice(command: string): string {
  const known = COMMANDS.some(([name]) => name === command);
  return paragraphs(
    command !== 'help' &&
      `${code(`/agent ${command}`, 60)} ${known ? 'works on pull requests only' : 'is not a command'}, so nothing was started.`,
    table(
      ['Command', 'Where', 'What it does'],
      COMMANDS.map(([name, ...rest]) => [`\`/agent ${name}\``, ...rest]),
    ),
    'Guidance may follow `retry`, `review` and `fix`.',
  );
}
