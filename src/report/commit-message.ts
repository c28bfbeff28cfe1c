import { oneLine } from '../text/strings.ts';
import type { Identity } from '../workspace/repository.ts';
import { withinColumns, wrapped } from './columns.ts';
import { printable } from './sanitize.ts';

const CONVENTIONAL = /^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)]*\))?!?(?:: +|： *)/i;
const SUBJECT_COLUMNS = 100;
const BODY_COLUMNS = 72;

/** Disarms what a commit message can do: close issues, ping people, credit them and switch off the repository's CI. */
function sanitize(text: string): string {
  return text
    .replace(/\[(?:skip[ -]\w+|\w+[ -]skip|no[ -]ci)\]|skip-checks:|\*{3}NO_CI\*{3}/gi, (order) =>
      order.replace(/[[\]:*]/g, '_'),
    )
    .replace(
      /(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?)\s*(?=(?:[\w./-]*#|GH-|https?:\S+\/(?:issues|pull)\/)\d)/gi,
      '$1$2 issue ',
    )
    .replace(/(?<=-by|on-behalf-of):/gi, '')
    .replace(/`?(?<!\w)@[\w-]+(?:\/[\w-]+)?`?/g, (name) => `\`${name.replaceAll('`', '')}\``);
}

const cleanLine = (text: string, limit: number) => oneLine(printable(text), limit);

/** Makes any text safe and short enough to be a commit's subject. */
export const sanitizeSubject = (text: string) => withinColumns(sanitize(cleanLine(text, 300)), SUBJECT_COLUMNS);

/** `title` in the manner of the repository's recent subjects: Conventional Commits or not, capitalised or not. */
export function subjectInStyle(title: string, recent: string[], changesBehaviour: boolean): string {
  const subjects = recent.filter((subject) => !/^(Merge |Revert |v?\d+\.\d+)/.test(subject));
  const share = (pattern: RegExp, of = subjects) => of.filter((subject) => pattern.test(subject)).length / of.length;
  const given = cleanLine(title, 300).replace(/[.。]$/, '') || 'Update files';
  const bare = given.replace(CONVENTIONAL, '');
  const own = given.slice(0, given.length - bare.length);
  const conventional = share(CONVENTIONAL);
  const prefix = conventional === 0 ? '' : own || (conventional > 0.5 ? (changesBehaviour ? 'fix: ' : 'chore: ') : '');
  const alike = subjects.filter((subject) => CONVENTIONAL.test(subject) === Boolean(prefix));
  const capitalised = share(
    /^\p{Lu}/u,
    // A script with no capitals says nothing about them.
    alike.map((subject) => subject.replace(CONVENTIONAL, '')).filter((subject) => !/^\p{Lo}/u.test(subject)),
  );
  // Only a plain word changes case: `parseURL` and `HTTP` are names.
  const cased = bare.replace(/^\p{L}(?=\p{Ll}* )/u, (first) =>
    capitalised >= 0.75 ? first.toUpperCase() : capitalised <= 0.25 ? first.toLowerCase() : first,
  );
  // Last, since the prefix `fix:` closes an issue as well as any word.
  return withinColumns(sanitize(prefix.replace(/： */, ': ') + cased), SUBJECT_COLUMNS);
}

/** A whole commit message: the subject, a wrapped body that says why, and trailers. */
export function commitMessage(parts: { subject: string; why: string; issue?: number; signedOffBy?: Identity }): string {
  const { subject, why, issue, signedOffBy } = parts;
  // The subject's last word may be a keyword.
  const body = wrapped(
    sanitize(cleanLine(why, 1000)).replace(/^(?=(?:\S*#|GH-|\S+\/(?:issues|pull)\/)\d)/i, 'Issue '),
    BODY_COLUMNS,
  );
  const trailers = [
    issue && `Refs: #${issue}`,
    signedOffBy && `Signed-off-by: ${signedOffBy.name} <${signedOffBy.email}>`,
  ];
  return [subject, body, trailers.filter(Boolean).join('\n')].filter(Boolean).join('\n\n');
}
