import { count } from '../text/strings.ts';
import { code, fenced, list, paragraphs } from './markdown.ts';
import { short } from './wording.ts';

const TROUBLES = { ci: 'failed CI', reviews: 'requested changes', conflicts: 'conflicts with its base' };

export function ciExcusedNotice(
  check: string,
  commit: string,
  { why, quote }: { why: string; quote?: string },
): string {
  return paragraphs(
    `The check ${code(check)} failed on ${short(commit)}, and no fix was started. ${why}`,
    quote && fenced(quote),
    '**Next:** run it again. If the change is to blame after all, comment `/agent retry` with what fails.',
  );
}

export function conflictByHandNotice(branch: string, paths: string[]): string {
  return paragraphs(
    `This pull request conflicts with ${code(branch)}:`,
    list(paths, 20, code),
    `**Next:** merge ${code(branch)} into it by hand. The two differ in a workflow, and GitHub refuses the App such a push.`,
  );
}

export function givenUpNotice(cause: keyof typeof TROUBLES, attempts: number): string {
  return paragraphs(
    `No fix was started: this pull request has had its ${count(attempts, 'attempt')} at ${TROUBLES[cause]} (\`follow.attempts\`).`,
    '**Next:** comment `/agent retry`, with guidance, for another.',
  );
}
