/** A line's text, and its number counted from 1. */
export interface Line {
  text: string;
  line: number;
}

export const fileName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** The items of `items` left over when each of `others` has cancelled one with the same key. */
export function without<T>(items: T[], others: T[], toKey: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(toKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = toKey(item);
    const count = counts.get(key) ?? 0;
    counts.set(key, count - 1);
    return count <= 0;
  });
}

/** The lines that are not blank, trimmed. */
export function numberedLines(text: string): Line[] {
  return text.split('\n').flatMap((line, index) => (line.trim() ? { text: line.trim(), line: index + 1 } : []));
}

/** How many lines `numberedLines` would give, without making them. */
export function countLines(text: string): number {
  let count = 0;
  for (const line = /\S[^\n]*/g; line.test(text); ) count++;
  return count;
}

/** Lines that are new, not merely moved or indented. */
export const addedLines = ({ before, after }: Pick<ChangedFile, 'before' | 'after'>): Line[] =>
  without(numberedLines(after), numberedLines(before), ({ text }) => text);

export const removedLines = ({ before, after }: Pick<ChangedFile, 'before' | 'after'>): Line[] =>
  addedLines({ before: after, after: before });

/** The first added or removed line that holds `near`, or else the first of them all. */
export function changedLine(file: ChangedFile, near = ''): number {
  const lines = [...addedLines(file), ...removedLines(file)];
  return (lines.find(({ text }) => text.includes(near)) ?? lines[0])?.line ?? 1;
}

/** One file of a change, as the pure rules see it. */
export interface ChangedFile {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The new path; for a deletion, the old one. */
  path: string;
  /** The old path of a renamed file. */
  from?: string;
  type: 'text' | 'binary' | 'symlink' | 'submodule';
  /** Content, empty where the file does not exist on that side or is binary and not UTF-8. A link's content is its target. */
  before: string;
  after: string;
}
