import { createHash } from 'node:crypto';
import { SYMLINK_MODE, type TreeEntry } from './repository.ts';

/** A change to one file whose bytes are known on both sides. */
export interface Edit {
  path: string;
  before: Buffer;
  after: Buffer;
}

const CONTEXT_LINES = 3;
/** A name that git would not quote. */
const PLAIN_PATH = /^[\w./@+()[\]-]+$/;

/**
 * The patch of an edit to `entry`, and the entry that it leads to, without asking git. Nothing if only git can tell:
 * the file is not the entry's, or its attributes could convert what was written.
 */
export function patchOfEdit(
  entry: TreeEntry,
  { before, after }: Edit,
): { patch: Buffer; entry: TreeEntry } | undefined {
  const { path, mode, oid } = entry;
  const idOf = (content: Buffer) =>
    createHash(oid.length === 40 ? 'sha1' : 'sha256')
      .update(`blob ${content.length}\0`)
      .update(content)
      .digest('hex');
  const isPlain = (content: Buffer) =>
    content.length > 0 && !['\0', '\r', '$Id'].some((text) => content.includes(text));
  if (mode === SYMLINK_MODE || !PLAIN_PATH.test(path) || ![before, after].every(isPlain)) return undefined;
  if (idOf(before) !== oid || before.equals(after)) return undefined;

  const edited = { path, mode, oid: idOf(after) };
  const header = `diff --git a/${path} b/${path}\nindex ${oid}..${edited.oid} ${mode}\n--- a/${path}\n+++ b/${path}\n`;
  return { patch: Buffer.from(header + hunkOf(linesOf(before), linesOf(after)), 'latin1'), entry: edited };
}

const linesOf = (content: Buffer) => content.toString('latin1').split(/(?<=\n)/);

/** One hunk, from the first line that differs to the last. */
function hunkOf(old: string[], now: string[]): string {
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const start = Math.max(0, head - CONTEXT_LINES);
  const below = old.slice(old.length - tail, old.length - tail + CONTEXT_LINES);
  const range = ({ length }: string[]) => `${start + 1},${length - tail - start + below.length}`;
  const marked = (mark: string, lines: string[]) =>
    lines.map((line) => mark + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`)).join('');
  return [
    `@@ -${range(old)} +${range(now)} @@\n`,
    marked(' ', old.slice(start, head)),
    marked('-', old.slice(head, old.length - tail)),
    marked('+', now.slice(head, now.length - tail)),
    marked(' ', below),
  ].join('');
}
