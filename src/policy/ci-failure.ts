import { stripVTControlCharacters } from 'node:util';
import { redact } from '../text/redact.ts';

const MAX_EXCERPT_LENGTH = 14_000;
const MAX_LINE_LENGTH = 500;
/** How near a failure's end a sign of the machine's must be. Earlier ones were survived. */
const LAST_LINES = 25;

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const CODE_FAILURE =
  /\b(FAIL(ED|URE)?|not ok|AssertionError|SyntaxError|TypeError|panicked at|error TS\d+|COMPILATION ERROR)\b|error\[E\d+\]|[✖✗×●] |\b[1-9]\d* (failed|failing)\b/;
const MACHINE_FAILURES = [
  /runner has received a shutdown signal|lost communication with the server|was not acquired by Runner/i,
  /no space left on device|\bENOSPC\b/i,
  /\b(ETIMEDOUT|ECONNRESET|EAI_AGAIN)\b|Temporary failure (in name resolution|resolving)|TLS handshake timeout/,
  /\b(429 Too Many Requests|50[234] (Bad Gateway|Service Unavailable|Gateway Time-?out))|toomanyrequests|API rate limit exceeded/i,
  /Input required and not supplied|Resource not accessible by integration|Bad credentials/,
  /Failed to download action|Unable to resolve action|job was not started because/i,
];

/** The part of a job's log that leads up to its error, without the clean-up that follows. */
export function failureIn(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(TIMESTAMP, ''));
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  const kept = redact((last < 0 ? lines : lines.slice(0, last + 1)).slice(-2000).join('\n'))
    .split('\n')
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
  const text = kept.join('\n').trim();
  if (text.length <= MAX_EXCERPT_LENGTH) return text;
  // A runner may name a failure long before its summary.
  const named = text
    .slice(0, -MAX_EXCERPT_LENGTH * 0.75)
    .split('\n')
    .filter((line) => CODE_FAILURE.test(line));
  return `${named.join('\n').slice(0, MAX_EXCERPT_LENGTH / 4)}\n[…]\n${text.slice(-MAX_EXCERPT_LENGTH * 0.75)}`.toWellFormed();
}

interface CiFailure {
  /** From `failureIn`. */
  log: string;
  /** Another attempt at the same job passed on the same commit. */
  passedToo: boolean;
  failsOnBase: boolean;
  /** The tests that gave different results on the same code when the runtime ran them. */
  flakyTests: string[];
}

/** Why the change is not to blame, if the runtime can tell that. `quote` is the log's own line. */
export function excuseFor({
  log,
  passedToo,
  failsOnBase,
  flakyTests,
}: CiFailure): { why: string; quote?: string } | undefined {
  if (passedToo) return { why: 'It is flaky: another attempt passed on the same commit.' };
  if (failsOnBase) return { why: 'It fails on the base too.' };
  if (!log.trim())
    return { why: 'It left no log that the App can read. For Actions that takes the `actions: read` permission.' };

  const lines = log.split('\n');
  const failures = lines.filter((line) => CODE_FAILURE.test(line));
  const flaky = flakyTests.filter((name) => failures.some((line) => line.includes(name.split(' > ').at(-1) ?? name)));
  const counts = [...log.matchAll(/\b(\d+) (?:failed|failing)\b|^\W*fail (\d+)$/gm)].map(([, one, other]) =>
    Number(one ?? other),
  );
  if (flaky.length > 0 && counts.length > 0 && Math.max(...counts) <= flaky.length) {
    return {
      why: 'It is flaky: only tests fail that gave different results on the same code here too.',
      quote: flaky.join('\n'),
    };
  }
  const quote = lines.slice(-LAST_LINES).findLast((line) => MACHINE_FAILURES.some((sign) => sign.test(line)));
  return quote && failures.length === 0 ? { why: 'Its environment broke, not the code.', quote } : undefined;
}
