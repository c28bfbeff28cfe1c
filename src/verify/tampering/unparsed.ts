import { lineRulesFor, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole, isSample } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import { isGenerated } from '../../policy/generated.ts';
import type { ParseError } from '../../syntax/source.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { addedLines, fileName, removedLines, without } from '../../text/lines.ts';
import { listSome } from '../judge/findings.ts';

type LocatedError = ParseError & { inTestCode: boolean };

/** A changed file, with the parse errors of each side. */
export interface Parsed {
  file: ChangedFile;
  before: LocatedError[];
  after: LocatedError[];
}

const MAX_NAMED_FILES = 20;

/** Flags each test file whose change the parser could not follow, and names the other files that it could not read. */
export function judgeParseErrors(parsed: Parsed[], files: ChangedFile[]): { flags: Flag[]; notVerified: string[] } {
  const flags: Flag[] = [];
  const unparsed: string[] = [];
  for (const { file, before, after } of parsed.filter(({ file }) => isOwnCode(file.path))) {
    // An error on lines that the change leaves alone is the same on both sides, and hides nothing of it.
    const text = ({ lines }: ParseError) => lines.join('').replace(/\s+/g, '');
    const errors = [...without(after, before, text), ...without(before, after, text).filter(spansLines)];
    const line = errors.find((error) => mayHideTests(file, error))?.line;
    const message = 'This test code cannot be parsed, so the change may weaken it unseen.';
    if (line) flags.push({ kind: 'test-unparsable', message, path: file.path, line });
    else if (errors.length > 0 && file.status !== 'deleted') unparsed.push(file.path);
  }
  const withoutGrammar = files
    .filter(({ path, before, after }) => lineRulesFor(path) && isOwnCode(path) && after && before !== after)
    .map(({ path }) => path);
  const say = (paths: string[], sentence: (names: string) => string) =>
    paths.length > 0 ? [sentence(listSome(paths, MAX_NAMED_FILES))] : [];
  return {
    flags,
    notVerified: [
      ...say(
        unparsed,
        (names) => `Part of ${names} could not be parsed, so code there that gets round a check may be missed.`,
      ),
      ...say(
        withoutGrammar,
        (names) => `Patchproof has no parser for ${names}, so it looked for weakened checks there only line by line.`,
      ),
    ],
  };
}

const isOwnCode = (path: string) => !isSample(path) && !isGenerated(path);
const spansLines = ({ lines }: ParseError) => lines.length > 1;

function mayHideTests({ path, from = path, status, before, after }: ChangedFile, error: LocatedError): boolean {
  // A test folder also holds programs that are broken on purpose, for a compiler or a linter to refuse.
  if (fileRole(from) === 'test') return status !== 'added' || /test|spec/i.test(fileName(path));
  const hasInlineTests = [before, after].some((text) => syntaxFor(path)?.inlineTests?.test(text));
  return hasInlineTests && (error.inTestCode || spansLines(error));
}

/** Applies an ecosystem's line rules to a file that has no grammar. Its lost words are found as a data file's are. */
export function findInUnparsed(file: ChangedFile): Flag[] {
  const { path, status } = file;
  const rules = isOwnCode(path) ? lineRulesFor(path)?.lines : undefined;
  if (!rules) return [];
  const role = fileRole(path);
  const [added, removed] = [addedLines(file), removedLines(file)];
  return rules.flatMap(({ kind, pattern, only = role }) => {
    if (only !== role || (only === 'test' && status === 'added' && kind !== 'early-exit')) return [];
    const matching = (lines: typeof added) =>
      lines.filter(({ text }) => !/^(\/\/|\/?\*)/.test(text) && pattern.test(text));
    const message = 'This line may keep a test or a check from counting.';
    return matching(added)
      .slice(matching(removed).length)
      .map(({ line }) => ({ kind, message, path, line }));
  });
}
