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

type Side = 'before' | 'after';

/** Where a name is first declared: as a test's title, or as a function. */
interface Declaration {
  path: string;
  lines: string[];
  line: number;
  column: number;
  length: number;
}

const TITLE = /(\(\s*(['"`]))((?:\\.|(?!\2)[^\\\n]){1,2000})(?=\2\s*,)/g;
const FUNCTION = /(\b(def|fn|func|fun|void) +)([\p{L}\p{M}\p{N}_]+)(?=\s*[(<])/gu;

/** A change's declarations are found once, as thousands of tests may be looked up. */
const indexes = new WeakMap<ChangedFile[], Partial<Record<Side, Map<string, Declaration>>>>();

/** Finds a test on one side of the change. Nothing if its file is unchanged or its name is computed. */
export function findSource(test: Case, files: ChangedFile[], side: Side): TestSource | undefined {
  const known = indexes.get(files) ?? {};
  known[side] ??= declarationsIn(files, side);
  indexes.set(files, known);
  // Cargo may name only the root of a crate, and some runners name no file.
  const place = /\.([cm]?[jt]sx?|py|go|java)$/.test(test.file ?? '') ? test.file : '';
  const identifier = /([\p{L}\p{M}\p{N}_]+)(\[.*|\(.*)?$/u.exec(ownName(test).slice(0, 500))?.[1];
  const found =
    known[side].get(`${place}\0title\0${ownName(test)}`) ?? known[side].get(`${place}\0function\0${identifier}`);
  return found && sourceAt(found);
}

function declarationsIn(files: ChangedFile[], side: Side): Map<string, Declaration> {
  const declarations = new Map<string, Declaration>();
  for (const file of files) {
    const [path, text] = [side === 'before' ? (file.from ?? file.path) : file.path, file[side]];
    const lines = text.split('\n');
    for (const [kind, pattern] of Object.entries({ title: TITLE, function: FUNCTION })) {
      let [line, start] = [0, 0];
      for (const { 1: lead = '', 3: name = '', index } of text.matchAll(pattern)) {
        const at = index + lead.length;
        while (start + (lines[line]?.length ?? at) < at) start += (lines[line++]?.length ?? 0) + 1;
        const declaration = { path, lines, line, column: at - start, length: name.length };
        for (const place of file.type === 'text' ? [path, ''] : [path]) {
          const key = `${place}\0${kind}\0${name.replace(/\\(['"`])/g, '$1')}`;
          if (!declarations.has(key)) declarations.set(key, declaration);
        }
      }
    }
  }
  return declarations;
}

/** A declaration runs from the decorators above it to the next line that is indented no further. */
function sourceAt({ path, lines: all, line: named, column, length }: Declaration): TestSource {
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
  const lines = all
    .slice(first, end)
    .map((line, at) =>
      (first + at === named ? line.slice(0, column) + line.slice(column + length) : line).replace(/[\s;,'"`]/g, ''),
    );
  return { path, line: named + 1, body: lines.join('').replace(/[)}]+$/, ''), lines: lines.filter(Boolean) };
}
