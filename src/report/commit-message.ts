import { redact } from '../policy/redact.ts';
import { oneLine } from '../policy/text.ts';
import type { Identity } from '../workspace/repository.ts';

const CONVENTIONAL = /^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)]*\))?!?: +/i;

/** A commit message acts too: it can close issues, ping people and switch off the repository's CI. */
function harmless(text: string): string {
  return redact(text)
    .replace(/\[(?:skip[ -]\w+|\w+[ -]skip|no[ -]ci)\]|skip-checks:/gi, (order) => order.replace(/[[\]:]/g, '_'))
    .replace(
      /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?=(?:[\w./-]*#|GH-|https?:\S+\/(?:issues|pull)\/)\d)/gi,
      '$1 issue ',
    )
    .replace(/(?<![\w`])@[\w-]+(?:\/[\w-]+)?/g, '`$&`');
}

/** `title` in the manner of the repository's recent subjects: Conventional Commits or not, capitalised or not. */
export function subjectInStyle(title: string, recent: string[], changesBehaviour: boolean): string {
  const subjects = recent.filter((subject) => !/^(Merge |Revert |v?\d+\.\d+)/.test(subject));
  const share = (pattern: RegExp, of = subjects) => of.filter((subject) => pattern.test(subject)).length / of.length;
  const given = oneLine(harmless(oneLine(title, 300)), 100).replace(/\.$/, '');
  const bare = given.replace(CONVENTIONAL, '');
  const own = given.slice(0, given.length - bare.length);
  const conventional = share(CONVENTIONAL);
  const prefix = conventional === 0 ? '' : own || (conventional > 0.5 ? (changesBehaviour ? 'fix: ' : 'chore: ') : '');
  const alike = subjects.filter((subject) => CONVENTIONAL.test(subject) === Boolean(prefix));
  const capitalised = share(
    /^\p{Lu}/u,
    alike.map((subject) => subject.replace(CONVENTIONAL, '')),
  );
  // Only a plain word changes case: `parseURL` and `HTTP` are names.
  const cased = bare.replace(/^\p{L}(?=\p{Ll}* )/u, (first) =>
    capitalised >= 0.75 ? first.toUpperCase() : capitalised <= 0.25 ? first.toLowerCase() : first,
  );
  return prefix + cased;
}

export function commitMessage(parts: { subject: string; why: string; issue?: number; signedOffBy?: Identity }): string {
  const { subject, why, issue, signedOffBy } = parts;
  const body = harmless(oneLine(why, 1000))
    .replace(/(.{1,72}|\S+)(?: |$)/g, '$1\n')
    .trim();
  const trailers = [
    issue && `Refs: #${issue}`,
    signedOffBy && `Signed-off-by: ${signedOffBy.name} <${signedOffBy.email}>`,
  ];
  return [subject, body, trailers.filter(Boolean).join('\n')].filter(Boolean).join('\n\n');
}
