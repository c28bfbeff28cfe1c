import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createAnchor, relocate, withSuggestion } from '../../src/review/anchors.ts';
import { splitIntoChunks } from '../../src/review/chunks.ts';
import { readDiff } from '../../src/review/diff.ts';
import { filterFindings } from '../../src/review/filter.ts';
import { repeats } from '../../src/review/repeats.ts';
import { asSuggestions } from '../../src/review/suggestions.ts';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { finding } from '../support/scripts.ts';

const lines = (changes = {}) =>
  Array.from({ length: 60 }, (_, at) => `${changes[at + 1] ?? `statement(${at + 1});`}\n`).join('');
const anchored = (source, changes) => ({ ...finding(changes), anchor: createAnchor(finding(changes), source) });

test("a finding's lines are found again after a shift or a re-indent, and a bare brace only between its neighbours", () => {
  const source = 'first();\n}\nsecond();\n}\n';
  expect(
    relocate(anchored(lines(), { line: 5, endLine: 6 }), `\n\n${lines().replaceAll('statement', '\tstatement')}`),
  ).toEqual({ line: 7, endLine: 8 });
  expect(relocate(anchored(source, { line: 4 }), `a();\nb();\n${source}`)).toMatchObject({ line: 6 });
  expect(relocate(anchored(source, { line: 2 }), 'other();\n}\nmore();\n')).toBeUndefined();
});

test('the source decides what is a repeat: the same lines are, and the same words far away are not', () => {
  const earlier = anchored(lines(), { line: 10, title: 'The index can be negative' });
  const raised = (changes, source = lines()) => anchored(source, changes);
  expect(repeats(raised({ line: 9, endLine: 11, title: 'Out of bounds' }), earlier, true)).toBe(true);
  expect(repeats(raised({ line: 11, title: 'A negative index' }), earlier, true)).toBe(true);
  expect(repeats(raised({ line: 10, title: 'Underflow' }, lines({ 10: 'edited();' })), earlier, false)).toBe(true);
  expect(repeats(raised({ line: 11, title: 'File handle leaks' }), earlier, true)).toBe(false);
  expect(repeats(raised({ line: 50, title: 'The index can be negative' }), earlier, true)).toBe(false);
  expect(repeats(raised({ path: 'other.js', line: 3, title: earlier.title }), earlier, false)).toBe(false);
  expect(repeats(raised({ path: 'copy.js', line: 10, title: 'Out of bounds' }), earlier, true)).toBe(false);
});

test('a reworded Chinese finding nearby is a repeat, and another is not', () => {
  const at = (line, title) => anchored(lines(), { line, title });
  expect(repeats(at(11, '负的索引会越界'), at(10, '索引可能为负数'), true)).toBe(true);
  expect(repeats(at(11, '文件句柄没有关闭'), at(10, '索引可能为负数'), true)).toBe(false);
});

test('a compliment is dropped, and a fault that starts like one is kept', () => {
  const praise = ['Nice refactor', 'Very neat', '👍', '写得很好'];
  const faults = ['Good input is rejected', 'Great-circle distance is off', 'Nice, but slow', '不错，但会漏掉空值'];
  const raised = [...praise, ...faults].map((title, at) =>
    finding({ title, body: '', severity: 'minor', line: at + 1 }),
  );
  const { candidates } = filterFindings(raised, new Map(), [], { ignore: [], severity: 'minor' });
  expect(candidates.map(({ title }) => title)).toEqual(faults);
});

test("a suggestion is applied with the file's own endings, and an empty one removes its lines", () => {
  const applied = (file, changes) => withSuggestion(finding(changes), Buffer.from(file))?.toString();
  expect(applied('a\r\nb\r\nc', { line: 2, endLine: 3, suggestion: 'x\ny\n' })).toBe('a\r\nx\r\ny');
  expect(applied('a\nb\nc\n', { line: 2, suggestion: '' })).toBe('a\nc\n');
  expect(applied('a\n', { line: 5, suggestion: 'x' })).toBeUndefined();
});

test('only hunks that are new are read again, and a file is read whole when a hunk is taken back', async () => {
  const repo = gitRepo({ 'a.js': lines(), 'b.js': lines(), link: 'text\n', 'z.js': '' });
  writeFiles(repo.dir, { link: null });
  symlinkSync('a.js', join(repo.dir, 'link'));
  const first = repo.commit({
    'a.js': lines({ 40: 'forty();' }),
    'b.js': lines({ 5: 'guard();', 40: 'use();' }),
    'z.js': 'last();\n',
  });
  const second = repo.commit({
    'a.js': lines({ 5: 'five();\nmore();', 40: 'forty();' }),
    'b.js': lines({ 40: 'use();' }),
  });
  const { repository } = await repo.workspace();
  const read = await readDiff(repository, repo.base, first);
  expect(read.at(-1).pieces[0].text).toContain('+last();');
  const seen = new Map(read.map(({ change, pieces }) => [change.path, pieces.map(({ fingerprint }) => fingerprint)]));
  const { chunks, unchanged } = splitIntoChunks(await readDiff(repository, repo.base, second), seen, []);
  expect(unchanged).toBe(2);
  expect(chunks[0].diff.match(/^\d+\t\+.*/gm)).toEqual(['5\t+five();', '6\t+more();', '40\t+use();']);
});

test('a fix becomes suggestions that rebuild it exactly, as far as it lies on the diff', async () => {
  const repo = gitRepo({ 'a.js': lines() });
  const proposed = { 1: 'one();', 20: 'twenty();', 21: 'more();', 22: 'still();' };
  const head = repo.commit({ 'a.js': lines(proposed) });
  const wanted = lines({
    ...proposed,
    1: 'top();\none();',
    19: 'statement(19);\nadded();',
    21: 'x();',
    22: 'y();\nz();',
  });
  const fixed = repo.commit({ 'a.js': wanted });
  const further = repo.commit({ 'a.js': `${wanted}end();\n` });
  const { repository } = await repo.workspace();

  const { suggestions, complete } = await asSuggestions(repository, { base: repo.base, head, fixed });
  const rebuilt = suggestions.reduceRight(
    (file, { replacement, ...range }) => withSuggestion({ ...range, suggestion: replacement.join('\n') }, file),
    Buffer.from(lines(proposed)),
  );
  expect([rebuilt.toString(), complete]).toEqual([wanted, true]);
  expect((await asSuggestions(repository, { base: repo.base, head, fixed: further })).complete).toBe(false);
});
