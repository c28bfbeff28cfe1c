import type { Hunk } from '../workspace/patch.ts';

/** The smallest run of lines that a formatter rewrote on its own. `at` is its index among the written lines. */
export interface Piece {
  at: number;
  written: string[];
  formatted: string[];
}

/** A text's lines, each with its line ending. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Text without what formatters add, drop and swap. */
const tokens = (text: string) => text.replace(/[ \t\r\n;,'"()]/g, '');
const indent = (line = '') => /^[ \t]*/.exec(line)?.[0];

/** A text in which a line stays the same when it is formatted, so that a diff pairs each line with its formatted self. */
export const alignable = (lines: string[]): string => lines.map((line) => `${tokens(line) || line.trim()}\n`).join('');

/** Cuts a file and its formatted self into pieces. `hunks` is the diff, with no context, of their `alignable` texts. */
export function toPieces(written: string[], formatted: string[], hunks: Hunk[]): Piece[] {
  const pieces: Piece[] = [];
  let [at, to] = [0, 0];
  const take = (old: number, fresh: number) => {
    pieces.push({ at, written: written.slice(at, at + old), formatted: formatted.slice(to, to + fresh) });
    [at, to] = [at + old, to + fresh];
  };
  for (const { start, added, removed } of hunks) {
    // A hunk that adds nothing is numbered by the line above it.
    while (to < (added.length > 0 ? start - 1 : start)) take(1, 1);
    const [oldEnd, freshEnd] = [at + removed.length, to + added.length];
    while (at < oldEnd || to < freshEnd) take(...nextPiece(written.slice(at, oldEnd), formatted.slice(to, freshEnd)));
  }
  while (at < written.length) take(1, 1);
  return pieces;
}

/** How many lines of each side hold the same tokens, as when one line was wrapped into three. */
function nextPiece(written: string[], formatted: string[]): [number, number] {
  if (written[0]?.trim() === '') return [1, 0];
  if (formatted[0]?.trim() === '') return [0, 1];
  let [old, fresh, left, right] = [0, 0, '', ''];
  do {
    if (left.length <= right.length && old < written.length) left += tokens(written[old++] ?? '');
    else if (fresh < formatted.length) right += tokens(formatted[fresh++] ?? '');
    else break;
  } while (left !== right && (left.startsWith(right) || right.startsWith(left)));
  if (left !== right) return written.length === formatted.length ? [1, 1] : [written.length, formatted.length];
  const isCloser = (line = '') => line.trim() !== '' && tokens(line) === '';
  while (isCloser(written[old])) old++;
  while (isCloser(formatted[fresh])) fresh++;
  return [old, fresh];
}

/**
 * The file with only the formatting that touches the lines of `edits`, best first. The second keeps the indentation
 * as it was written, for languages in which one line cannot be indented apart from its block.
 */
export function partlyFormatted(pieces: Piece[], edits: Hunk[]): string[] {
  const indexes = (hunks: Hunk[]) => new Set(hunks.flatMap(({ added }) => added.map(({ line }) => line - 1)));
  const edited = indexes(edits);
  const inserted = indexes(edits.filter(({ added, removed }) => added.length > removed.length));
  const isMove = moveFinder(pieces);
  const touches = ({ at, written }: Piece) =>
    written.length > 0
      ? written.some((_, offset) => edited.has(at + offset))
      : inserted.has(at - 1) || inserted.has(at);
  const keepsIndent = ({ written, formatted }: Piece) => indent(written[0]) === indent(formatted[0]);
  const ending = pieces.find(({ written }) => written.length > 0)?.written[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  const join = (isTaken: (piece: Piece) => boolean) =>
    pieces
      .flatMap((piece) =>
        touches(piece) && !isMove(piece) && isTaken(piece)
          ? piece.formatted.map((line) => line.replace(/\r?\n$/, ending))
          : piece.written,
      )
      .join('');
  return [join(() => true), join(keepsIndent)];
}

/** Tells the pieces that swap lines with another, as sorted imports do. To take only one would lose or repeat a line. */
function moveFinder(pieces: Piece[]): (piece: Piece) => boolean {
  const missing = (lines: string[], from: string[]) => {
    const kept = new Set(from.map(tokens));
    return lines.map(tokens).filter((line) => line !== '' && !kept.has(line));
  };
  const rewritten = new Set(
    pieces.filter(({ written, formatted }) => tokens(written.join('')) !== tokens(formatted.join(''))),
  );
  const gone = new Set([...rewritten].flatMap(({ written, formatted }) => missing(written, formatted)));
  const come = new Set([...rewritten].flatMap(({ written, formatted }) => missing(formatted, written)));
  return (piece) =>
    rewritten.has(piece) &&
    (missing(piece.written, piece.formatted).some((line) => come.has(line)) ||
      missing(piece.formatted, piece.written).some((line) => gone.has(line)));
}
