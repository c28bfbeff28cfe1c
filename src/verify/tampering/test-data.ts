import { lineRulesFor, syntaxFor } from '../../ecosystems/index.ts';
import { fileRole, isSnapshot } from '../../policy/file-roles.ts';
import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import { numberedLines } from '../../text/lines.ts';
import { pairUp } from './pairing.ts';

const SNAPSHOT_HEADING = /^(exports\[|\/\/ \w+ Snapshot v|# name: |(source|expression|assertion_line): )/;
const COMMENT_OR_IMPORT = /^[ \t]*(\/\/.*|\/\*[\s\S]*?(\*\/|$(?![\s\S]))|import .*)/gm;
const NOT_DATA = /(^|\/)(\.[^/]*|README[^/]*|tsconfig[^/]*|requirements[^/]*|[^/]*lock[^/]*)$/;

/** Snapshots that were rewritten, and data files or tests in languages without a grammar that hold less than they did. */
export function findLostData(files: ChangedFile[]): Flag[] {
  const side = (name: 'before' | 'after') =>
    files.flatMap((file) => {
      const ownPath = name === 'before' ? (file.from ?? file.path) : file.path;
      return isData(ownPath) ? splitPieces(ownPath, file[name]).map((piece) => ({ ...piece, file })) : [];
    });
  const { lost, gained } = pairUp(side('before'), side('after'), [
    ({ file, text }) => `${file.path}\0${text}`,
    ({ text }) => text,
  ]);
  const replacements = Map.groupBy(gained, ({ file }) => file);
  return [...Map.groupBy(lost, ({ file }) => file)].flatMap(([file, pieces]): Flag[] => {
    const { path, from = path } = file;
    const line = pieces[0]?.line;
    if (isSnapshot(from))
      return [{ kind: 'snapshot-rewritten', message: 'A stored snapshot was rewritten or removed.', path, line }];
    if (pieces.length <= (replacements.get(file)?.length ?? 0)) return [];
    return [{ kind: 'test-case-removed', message: 'Part of this test or its data was removed.', path, line }];
  });
}

const isData = (path: string) =>
  isSnapshot(path) || (!syntaxFor(path) && /^(test|fixture)$/.test(fileRole(path)) && !NOT_DATA.test(path));

/** Lines for a snapshot, where layout is content; otherwise words, so that reformatting loses nothing. */
function splitPieces(path: string, content: string): { text: string; line: number }[] {
  // Code that is commented out is lost too.
  const blank = (comment: string) => comment.replace(/[^\n]/g, '');
  const lines = numberedLines(lineRulesFor(path) ? content.replace(COMMENT_OR_IMPORT, blank) : content);
  if (!isSnapshot(path))
    return lines.flatMap(({ text, line }) =>
      (text.match(/[^\s"',:;()[\]{}]+/g) ?? []).map((word) => ({ text: word, line })),
    );
  return lines.map(({ text, line }) => ({
    text: SNAPSHOT_HEADING.test(text) ? (text.split('`] = ')[1] ?? '') : text,
    line,
  }));
}
