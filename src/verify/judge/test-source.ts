import type { ChangedFile } from '../../policy/changed-file.ts';
import type { Case } from './outcome.ts';

/** A test's text in a changed file. */
export interface TestSource {
  path: string;
  line: number;
  /** Without its name, its layout and its style of quotes, so that a rename or reformat leaves it equal. */
  body: string;
  /** The same, line by line. */
  lines: string[];
}

/** The test's own name, without its suites, module or class. */
export function ownName({ name }: Pick<Case, 'name'>): string {
  return name.split(' > ').at(-1) ?? name;
}

/** Finds a test on one side of the change. Nothing if its file is unchanged or its name is computed. */
export function findSource(test: Case, files: ChangedFile[], side: 'before' | 'after'): TestSource | undefined {
  const pathOf = (file: ChangedFile) => (side === 'before' ? (file.from ?? file.path) : file.path);
  // Cargo may name only the root of a crate, and some runners name no file.
  const candidates = files.filter((file) =>
    /\.([cm]?[jt]sx?|py|go|java)$/.test(test.file ?? '') ? pathOf(file) === test.file : file.type === 'text',
  );
  for (const pattern of declarations(test)) {
    for (const file of candidates) {
      const match = pattern.exec(file[side]);
      if (match) return { path: pathOf(file), ...sourceAt(file[side], match) };
    }
  }
  return undefined;
}

function declarations(test: Case): RegExp[] {
  const literally = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/['"`]/g, '\\\\?$&');
  const identifier = /(\w+)(\[.*|\(.*)?$/.exec(ownName(test).slice(0, 500))?.[1];
  const functions = identifier ? [new RegExp(`(?<=\\b(?:def|fn|func|fun|void) +)${identifier}(?=\\s*[(<])`)] : [];
  return [new RegExp(`(?<=\\(\\s*['"\`])${literally(ownName(test))}(?=['"\`]\\s*,)`), ...functions];
}

/** A declaration runs from the decorators above it to the next line that is indented no further. */
function sourceAt(text: string, match: RegExpExecArray): Omit<TestSource, 'path'> {
  const all = (text.slice(0, match.index) + text.slice(match.index + match[0].length)).split('\n');
  const named = text.slice(0, match.index).split('\n').length - 1;
  const start = /^\s*['"`]/.test(all[named] ?? '') ? named - 1 : named;
  const indent = (line = '') => line.search(/\S/);
  const depth = indent(all[start]);
  const inside = (line = '') =>
    line.trim() === '' || indent(line) > depth || (indent(line) === depth && /^\s*[)\]].*[:{]\s*$/.test(line));
  let end = start + 1;
  while (end < all.length && inside(all[end])) end++;
  let first = start;
  for (let above = start - 1; above >= 0 && all[above]?.trim(); above--) {
    if (/^\s*(@|#\[)/.test(all[above] ?? '') && indent(all[above]) === depth) first = above;
    else if (indent(all[above]) <= depth && !/^\s*[)\]]+$/.test(all[above] ?? '')) break;
  }
  const lines = all.slice(first, end).map((line) => line.replace(/[\s;,'"`]/g, ''));
  return { line: named + 1, body: lines.join('').replace(/[)}]+$/, ''), lines: lines.filter(Boolean) };
}
