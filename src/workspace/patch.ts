interface DiffLine {
  /** The line's number in the old file if it was removed, in the new file if it was added. */
  line: number;
  text: string;
}

/** One changed range of a file. */
export interface Hunk {
  /** The range that the hunk covers in the new file, context included. */
  start: number;
  count: number;
  added: DiffLine[];
  removed: DiffLine[];
}

const HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))? @@/;

/** The hunks of one file's unified diff. */
export function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  let hunk: Hunk | undefined;
  let oldLine = 0;
  let newLine = 0;
  for (const line of patch.split('\n')) {
    const header = HEADER.exec(line);
    if (header) {
      oldLine = Number(header[1]);
      newLine = Number(header[2]);
      hunk = { start: newLine, count: Number(header[3] ?? 1), added: [], removed: [] };
      hunks.push(hunk);
    } else if (line.startsWith('diff --git ')) hunk = undefined;
    else if (line.startsWith('+')) hunk?.added.push({ line: newLine++, text: line.slice(1) });
    else if (line.startsWith('-')) hunk?.removed.push({ line: oldLine++, text: line.slice(1) });
    else if (line.startsWith(' ')) {
      oldLine++;
      newLine++;
    }
  }
  return hunks;
}
