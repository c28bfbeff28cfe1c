import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ECOSYSTEMS, matcher } from '../../src/ecosystems/index.ts';

const SRC = join(import.meta.dirname, '../../src');
const sources = readdirSync(SRC, { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => ({ path, text: readFileSync(join(SRC, path), 'utf8') }));
const ecosystemAt = (path) => ECOSYSTEMS.find(({ id }) => path.startsWith(`ecosystems/${id}/`))?.id;

test('the list holds each folder once', () => {
  const folders = readdirSync(join(SRC, 'ecosystems')).filter((name) => !name.includes('.') && name !== 'shared');
  expect(ECOSYSTEMS.map(({ id }) => id).sort()).toEqual(folders.sort());
});

test("only the list imports from another language's folder, and no folder imports the list", () => {
  const crossings = sources.flatMap(({ path, text }) =>
    [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)]
      .map(([, target]) => posix.join(posix.dirname(path), target))
      .filter((target) =>
        target === 'ecosystems/index.ts'
          ? /^ecosystems\/\w+\//.test(path)
          : ecosystemAt(target) && ecosystemAt(target) !== ecosystemAt(path),
      )
      .map((target) => `${path} imports ${target}`),
  );
  expect(crossings.sort()).toEqual(
    ECOSYSTEMS.map(({ id }) => `ecosystems/index.ts imports ecosystems/${id}/index.ts`).sort(),
  );
});

test("no code outside the languages' folders names a manifest or a lockfile", () => {
  const isNamed = matcher(({ files = {} }) => [files.manifests, files.packageFiles, files.lockfiles].filter(Boolean));
  const namesIn = ({ path, text }) => {
    // Patchproof is an npm package itself, and reads its own version.
    const code = text.replace(/^\s*(\/\/|\/?\*).*|patchproof\/package\.json|\\/gm, '');
    return (code.match(/[\w.-]+/g) ?? []).filter(isNamed).map((name) => `${path} names ${name}`);
  };
  expect(namesIn({ path: 'a.ts', text: String.raw`const a = /^go\.mod$/;` })).toEqual(['a.ts names go.mod']);
  expect(sources.filter(({ path }) => !ecosystemAt(path)).flatMap(namesIn)).toEqual([]);
});

test('runners have names of their own, since each names a folder', () => {
  const names = ECOSYSTEMS.flatMap(({ runners = [] }) => runners.map(({ name }) => name));
  expect(names).toEqual([...new Set(names)]);
});
