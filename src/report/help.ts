import { code, paragraphs, table } from './markdown.ts';

export function helpNotice(command: string): string {
  return paragraphs(
    command !== 'help' && `${code(`/agent ${command}`, 60)} is not a command, so nothing was started.`,
    table(
      ['Command', 'Where', 'What it does'],
      [
        ['`/agent retry [guidance]`', 'an issue', 'Starts again, with a new plan.'],
        ['`/agent retry [guidance]`', "the App's pull request", "Carries on from the branch's head and adds commits."],
        ['`/agent retry [guidance]`', 'any other pull request', 'Runs the checks and reviews it again.'],
        ['`/agent help`', 'anywhere', 'Shows this.'],
      ],
    ),
  );
}
