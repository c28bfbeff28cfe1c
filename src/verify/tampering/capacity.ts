import { lineRulesFor, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole, isSample } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { isGenerated } from '../../policy/generated.ts';
import { countTokens, fitsParser } from '../../syntax/parser.ts';
import type { ChangedFile } from '../../text/lines.ts';

/** Tests and their data are traced across the whole change, so they are all in memory at once. */
const MAX_TEST_TOKENS = 3_000_000;

/** For a file that is not parsed, such as test data. */
const MAX_FILE_TOKENS = 1_000_000;

const tokensIn = (text: string) => countTokens(text, MAX_FILE_TOKENS);

/** Whether both sides of a file are small enough for the rules to read. */
export const fitsRules = ({ path, before, after }: ChangedFile) =>
  [before, after].every((text) =>
    syntaxFor(path) ? fitsParser(text) : text.length <= MAX_FILE_TOKENS || tokensIn(text) <= MAX_FILE_TOKENS,
  );

/** The files that the rules have room for, and the rest. */
export function withinCapacity(files: ChangedFile[]): { read: ChangedFile[]; unread: ChangedFile[] } {
  let room = MAX_TEST_TOKENS;
  const { read = [], unread = [] } = Object.groupBy(files, (file) => {
    if (!fitsRules(file)) return 'unread';
    const tokens = holdsTests(file) ? tokensIn(file.before) + tokensIn(file.after) : 0;
    if (tokens > room) return 'unread';
    room -= tokens;
    return 'read';
  });
  return { read, unread };
}

/** A file that the rules cannot read is flagged, unless it could hide nothing. */
export function flagTooLarge(files: ChangedFile[]): Flag[] {
  const message = 'This is past what the rules on weakened tests can read in one change.';
  return files.filter(couldHide).map(({ path }) => ({ kind: 'too-large-to-inspect', message, path }));
}

const holdsTests = ({ path, from = path, before, after }: ChangedFile) =>
  [path, from].some((name) => fileRole(name) !== 'source') ||
  [before, after].some((text) => syntaxFor(path)?.inlineTests?.test(text));

function couldHide(file: ChangedFile): boolean {
  const { path, status, before, after } = file;
  const isCode = (syntaxFor(path) ?? lineRulesFor(path)) !== undefined && !isSample(path);
  if (holdsTests(file)) return isCode || status !== 'added';
  return isCode && status !== 'deleted' && before !== after && !isGenerated(path);
}
