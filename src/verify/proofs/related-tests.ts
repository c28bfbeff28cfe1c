import { posix } from 'node:path';
import { syntaxFor } from '../../ecosystems/index.ts';
import { fileRole } from '../../policy/file-roles.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { editsFor } from './change/file-kinds.ts';

const MAX_RELATED = 20;
/** Related tests are run apart only while they are a small part of the suite. */
const RELATED = { files: 1, share: 0.1 };

/** A file's name without its extensions or the words that make it a test's. An index goes by its folder's. */
function subject(path: string): string {
  const name = posix.basename(path).split('.')[0] ?? '';
  const own = /^(index|__init__|mod|lib|main|tests?)$/.test(name) ? posix.basename(posix.dirname(path)) : name;
  return own
    .replace(/^[tT]est_?|_?([tT]ests?|[sS]pec)$/g, '')
    .replace(/[_-]/g, '')
    .toLowerCase();
}

/** Of some test files, those that are likely to run one of the `sources`: named after it, or else beside it. */
export function relatedTests(sources: string[], testFiles: string[]): string[] {
  const related = sources.flatMap((source) => {
    const candidates = testFiles.filter((test) => editsFor(test) === editsFor(source));
    const named = candidates.filter((test) => subject(test) === subject(source));
    const own = syntaxFor(source)?.inlineTests && testFiles.includes(source) ? [source] : [];
    return [
      ...own,
      ...(named.length > 0 ? named : candidates.filter((test) => posix.dirname(test) === posix.dirname(source))),
    ];
  });
  return [...new Set(related)].slice(0, MAX_RELATED);
}

/** Those of the test files that are named after changed code, if they are few. */
export function fewRelatedTests(files: ChangedFile[], tests: string[]): string[] {
  const sources = files.map(({ path }) => path).filter((path) => fileRole(path) === 'source');
  const related = relatedTests(sources, tests);
  return related.length <= Math.max(RELATED.files, RELATED.share * tests.length) ? related : [];
}
