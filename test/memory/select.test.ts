import { expect, test } from 'vitest';
import { createEntry } from '../../src/memory/entry.ts';
import { MAX_MEMORY_CHARACTERS, selectMemories, validEntries } from '../../src/memory/select.ts';

const entry = (kind, text, ...paths) =>
  createEntry({ kind, text, source: { number: 7 }, files: paths.map((path) => ({ path, oid: '1' })) });

test("within the cap, maintainers' notes come first and then what the task is about", () => {
  const filler = Array.from({ length: 100 }, (_, n) => entry('file', `${n} ${'word '.repeat(60)}`, `lib/other${n}.js`));
  const text = selectMemories(
    [...filler, entry('pitfall', 'It is cached.', 'src/parser.ts'), entry('note', 'No classes.')],
    'The Parser hangs',
  );
  expect(text).toMatch(
    /^- A maintainer's note \(#7\): No classes\.\n- A pitfall \(#7, src\/parser\.ts\): It is cached\.\n- About/,
  );
  expect(text.length).toBeLessThanOrEqual(MAX_MEMORY_CHARACTERS);
});

test('an entry lapses when any of its files changes or goes', () => {
  const entries = [
    entry('file', 'same', 'a'),
    entry('file', 'changed', 'a', 'b'),
    entry('file', 'gone', 'c'),
    entry('note', 'note'),
  ];
  const tree = [
    { path: 'a', oid: '1' },
    { path: 'b', oid: '2' },
  ];
  expect(validEntries(entries, tree).map(({ text }) => text)).toEqual(['same', 'note']);
});
