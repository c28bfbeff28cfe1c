import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepo, writeFiles } from '../support/git-repo.ts';
import { verifierFor } from './verifier-setup.ts';

/** Spaces `=`, wraps lists, sorts imports, aligns comments and indents by four. It refuses a block that is indented unevenly. */
const FORMATTER = String.raw`
const fs = require('fs');
for (const path of process.argv.slice(2)) {
  const text = fs.readFileSync(path, 'latin1');
  if (text.includes('((') || new Set(text.match(/^ +(?=\w)/gm)).size > 1) { process.exitCode = 1; continue; }
  const imports = (text.match(/^import .*/gm) ?? []).sort();
  const width = Math.max(...(text.match(/^\w+(?= +#)/gm) ?? []).map(({ length }) => length));
  const tidy = text.replace(/\r/g, '').replace(/ *= */g, ' = ').replace(/^ +/gm, '    ').replace(/\[(\w+),(\w+)\]/g, '[\n\t$1,\n\t$2,\n]')
    .replace(/^import .*/gm, () => imports.shift()).replace(/^(\w+) +#/gm, (_, word) => word.padEnd(width) + ' #');
  fs.writeFileSync(path, tidy, 'latin1');
}`;

/** Each file on the base, as the coder wrote it, and as it should end. */
const FILES = {
  new: [undefined, 'a=1\nb=2\n', 'a = 1\nb = 2\n'],
  formatted: ['a #\nb #\n', 'a #\nlong #\n', 'a    #\nlong #\n'],
  unformatted: ['a=1\nb=2\nc=3\n', 'a=1\nb=5\nc=3\n', 'a=1\nb = 5\nc=3\n'],
  wrapped: ['a=[x,y]\nb=1\nc=[x,y]\n', 'a=[x,y]\nb=[p,q]\nc=[x,y]\n', 'a=[x,y]\nb = [\n\tp,\n\tq,\n]\nc=[x,y]\n'],
  deletion: ['a=1\nb=2\nc=3\n', 'a=1\nc=3\n', 'a=1\nc=3\n'],
  crlf: ['a=1\r\nb=2\r\n', 'a=1\r\nb=é\r\n', 'a=1\r\nb = é\r\n'],
  block: ['if:\n  a=1\n  b=2\nc=3\n', 'if:\n  a=1\n  b=5\nc=6\n', 'if:\n  a=1\n  b=5\nc = 6\n'],
  imports: [
    'import c\nimport b\nx=1\n',
    'import c\nimport b\nimport a\nx=2\n',
    'import c\nimport b\nimport a\nx = 2\n',
  ],
  unparsable: ['a=1\nb=((\n', 'a=1\nb=2\n', 'a=1\nb = 2\n'],
};

test('a file that was not formatted before is formatted only where the coder edited it', async () => {
  const column = (index) =>
    Object.fromEntries(Object.entries(FILES).flatMap(([name, texts]) => (texts[index] ? [[name, texts[index]]] : [])));
  const repo = gitRepo({ ...column(0), 'format.cjs': FORMATTER });
  const { verifier, workspace } = await verifierFor(repo, { config: { format: 'node format.cjs' } });
  const checkout = await workspace.checkout(repo.base);
  writeFiles(checkout.dir, column(1));
  await verifier.format(checkout, Object.keys(FILES));
  const read = (name) => [name, readFileSync(join(checkout.dir, name), 'utf8')];
  expect(Object.fromEntries(Object.keys(FILES).map(read))).toEqual(column(2));
});
