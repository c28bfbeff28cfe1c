import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextFile } from '../../../src/agent/tools/text-file.ts';

const bytes = (text) => Buffer.from(text, 'latin1');
const replaced = (file, oldText, newText) =>
  new TextFile(bytes(file)).replace(oldText, newText).bytes.toString('latin1');
const BOM = '\xef\xbb\xbf';

test.each([
  ['a CRLF file gets CRLF', 'a\r\nb\r\nc\r\n', 'a\nb\n', 'x\ny\nz\n', 'x\r\ny\r\nz\r\nc\r\n'],
  [
    'lines around the edit keep mixed endings',
    'a\nb\r\nc\nd\r\n',
    'a\nb\nc\nd',
    'a\nB\nb2\nc\nd',
    'a\nB\r\nb2\r\nc\nd\r\n',
  ],
  ['a line between two changes keeps its ending', 'a\nb\r\nc\n', 'a\nb\nc', 'A\nb\nC', 'A\nb\r\nC\n'],
  ['one byte-order mark stays', `${BOM}a\nb\n`, 'a', 'A', `${BOM}A\nb\n`],
  ['bytes that are not UTF-8 stay', 'caf\xe9\nb\n', 'b', 'B', 'caf\xe9\nB\n'],
  ['a Latin-1 letter can be matched and written', 'caf\xe9\n', 'café', 'thé', 'th\xe9\n'],
  ['a missing last newline stays missing', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['dollar signs are text', 'a\n', 'a', "$&$'", "$&$'\n"],
])('%s', (_, file, oldText, newText, expected) => {
  expect(replaced(file, oldText, newText)).toBe(expected);
});

test.each([
  ['a\n', 'b', 'c', /not found\. View/],
  ['if (a)  b\n', 'if (a) b', 'c', /other white space/],
  ['aaa\n', 'aa', 'c', /occurs 2 times \(lines 1, 1\)/],
  ['a\n', '', 'c', /is empty/],
  ['a\n', 'a', 'a', /nothing would change/],
  ['caf\xe9\n', 'caf', '中', /not UTF-8/],
  ['a\0', 'a', 'b', /not a text file/],
])('refuses to edit %j from %j to %j', (file, oldText, newText, message) => {
  expect(() => replaced(file, oldText, newText)).toThrow(message);
});

test('inserts whole lines at the top, in the middle and after a last line with no ending', () => {
  const file = new TextFile(bytes(`${BOM}a\r\nb`));
  const inserted = (after) => file.insert(after, 'x').toString('latin1');
  expect([0, 1, 2].map(inserted)).toEqual([`${BOM}x\r\na\r\nb`, `${BOM}a\r\nx\r\nb`, `${BOM}a\r\nb\r\nx\r\n`]);
  expect(() => inserted(3)).toThrow('the file has 2 lines');
});

test('refuses to replace a long file with a comment that the rest stays', () => {
  const file = new TextFile(bytes('line\n'.repeat(300)));
  expect(() => file.rewrite('first\n// ... rest of the file unchanged ...\n')).toThrow('Use str_replace');
  expect(file.rewrite('short on purpose\n').toString()).toBe('short on purpose\n');
});

test.each([
  '// ... existing code ...',
  '# ... (unchanged)',
  '<!-- rest of the file here -->',
  '/* other methods omitted for brevity */',
  '  // ...',
  '# unchanged',
  '[Everything else stays the same]',
  '// 其余代码保持不变',
  '// ... (290 more lines)',
  '// remaining code is identical',
  '// existing implementation',
  '// (previous code continues)',
])('refuses %j in the place of many lines, in a rewrite or a replacement', (comment) => {
  const body = Array.from({ length: 300 }, (_, line) => `line ${line}\n`).join('');
  const file = new TextFile(Buffer.from(`// The rest is unchanged since 1999.\n${body}`));
  expect(() => file.rewrite(`first\n${comment}\n`)).toThrow('comment that it stays');
  expect(() => file.replace(body, `first\n${comment}\n`)).toThrow('comment that it stays');
});

test.each([
  '  ...rest,',
  'const { a, ...other } = b;',
  '// Keep the sign.',
  'def stub(): ...',
  '    ...',
  '// Loading...',
  '// The previous implementation leaked memory.',
  '// Reads 2 more lines.',
  "test('the other keys stay the same', check);",
])('allows %j in a file that is made much shorter', (line) => {
  expect(new TextFile(bytes('line\n'.repeat(300))).rewrite(line).toString()).toBe(line);
});

test.each(['little', 'big'])('a %s-endian UTF-16 file keeps its mark, encoding and line endings', (order) => {
  const encoded = (text) => {
    const units = Buffer.from(`\ufeff${text}`, 'utf16le');
    return order === 'big' ? units.swap16() : units;
  };
  expect(new TextFile(encoded('a\r\nb\r\n')).replace('a\n', '中\n😀\n').bytes).toEqual(encoded('中\r\n😀\r\nb\r\n'));
});

test.each([
  ['Shift JIS', '\x93\xfa\x96\x7b\x8c\xea'],
  ['UTF-8 with one bad byte', 'caf\xc3\xa9 \xff'],
])('in %s, ASCII can be edited and no letter is written in the wrong encoding', (_, line) => {
  expect(replaced(`a\n${line}\nb\n`, `a\n${line}\nb`, `A\n${line}\nB`)).toBe(`A\n${line}\nB\n`);
  expect(() => replaced(`${line}\nb\n`, 'b', 'é')).toThrow('not UTF-8');
});

test('a rewrite keeps the mark and the line endings, even if the model writes its own', () => {
  expect(new TextFile(bytes(`${BOM}a\r\nb\r\n`)).rewrite('\ufeffx\ny\r\nz\n').toString('latin1')).toBe(
    `${BOM}x\r\ny\r\nz\r\n`,
  );
});

test('whatever the file, an edit gives the text asked for and leaves every other byte alone', () => {
  const piece = fc.constantFrom('a', 'b', ' ', '\t', '\n', '\r\n', 'é', '中', '😀', '😁', '$&');
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const plain = (value) => value.replaceAll('\r\n', '\n');
  fc.assert(
    fc.property(text, text, text, text, fc.boolean(), (before, middle, after, replacement, bom) => {
      const [start, end] = [`${bom ? '\ufeff' : ''}${before}`, after];
      const { bytes } = new TextFile(Buffer.from(`${start}<${middle}>${end}`)).replace(
        `<${plain(middle)}>`,
        `[${replacement}]`,
      );
      const result = bytes.toString();
      expect([result.startsWith(`${start}[`), result.endsWith(`]${end}`)]).toEqual([true, true]);
      expect(plain(result)).toBe(plain(`${start}[${replacement}]${end}`));
    }),
    { seed: 20261225, numRuns: 1000 },
  );
});
