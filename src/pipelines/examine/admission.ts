import { posix } from 'node:path';
import { matcher } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import { whyUnwritable } from '../../policy/paths.ts';

/** Each test file is run by itself, on the base and on every head. */
const MAX_TEST_FILES = 3;
const MAX_FILES = 12;
const MAX_FILE_CHARACTERS = 60_000;

const steersRunner = matcher(
  ({ tampering }) => [tampering?.shadowsRunner ?? [], tampering?.steersRunner ?? []].flat(),
  /(^|\/)__mocks__\//,
);

interface SubmittedFile {
  path: string;
  content: string;
}

/** Whether two paths cannot both be files. Some file systems ignore case. */
function collide(one: string, other: string): boolean {
  const [a, b] = [`${one.toLowerCase()}/`, `${other.toLowerCase()}/`];
  return a.startsWith(b) || b.startsWith(a);
}

function whyRefused({ path, content }: SubmittedFile, taken: string[]): string | undefined {
  if (/^(\.\.?(\/|$)|\/)|[\p{Cc}\\]|\/$/u.test(path) || whyUnwritable(path)) return 'is not a path in the repository';
  if (taken.some((other) => collide(path, other))) return 'would replace another file';
  if (fileRole(path) === 'runner-settings' || steersRunner(path)) return 'would steer the test runner';
  if (fileRole(path) === 'source') return 'is not named or placed like a test';
  return content.length > MAX_FILE_CHARACTERS ? 'is too long' : undefined;
}

/** Sorts the examiner's files into new tests, new fixtures, and a sentence for each that is neither. */
export function admitFiles(submitted: SubmittedFile[], existing: string[]) {
  const admitted = { tests: [] as SubmittedFile[], fixtures: [] as SubmittedFile[], refusals: [] as string[] };
  const taken = [...existing];
  for (const { path: given, content } of submitted.slice(0, MAX_FILES)) {
    const file = { path: posix.normalize(given), content };
    const isTest = fileRole(file.path) === 'test';
    const isSurplus = isTest && admitted.tests.length >= MAX_TEST_FILES;
    const why = whyRefused(file, taken) ?? (isSurplus && `is past the limit of ${MAX_TEST_FILES} test files`);
    if (why) admitted.refusals.push(`The examiner's file \`${given}\` ${why}, so it was not used.`);
    else {
      taken.push(file.path);
      admitted[isTest ? 'tests' : 'fixtures'].push(file);
    }
  }
  if (submitted.length > MAX_FILES) admitted.refusals.push(`Only the examiner's first ${MAX_FILES} files were read.`);
  return admitted;
}
