import { posix } from 'node:path';
import { syntaxFor } from '../../ecosystems/index.ts';
import { editsFor } from './change/file-kinds.ts';

const MAX_RELATED = 20;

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
