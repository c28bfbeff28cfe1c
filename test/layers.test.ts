import { globSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

const SRC = join(import.meta.dirname, '../src');
/** Only the command line may use the stand-ins, and they may use only the base. */
const LAYERS = [
  ['cli'],
  ['app', 'dashboard', 'eval', 'demo'],
  ['worker'],
  ['pipelines'],
  ['agent', 'verify', 'review', 'memory', 'github', 'report'],
  ['ecosystems'],
  ['workspace', 'sandbox', 'policy', 'store', 'config', 'syntax'],
];
const FORBIDDEN = {
  pipelines: ['github'],
  verify: ['agent', 'github', 'review', 'report'],
  app: ['demo'],
  dashboard: ['demo'],
  eval: ['demo', 'github', 'worker'],
  demo: LAYERS.slice(2, -1).flat(),
};

const layerOf = (folder) => LAYERS.findIndex((folders) => folders.includes(folder));

test('imports point down the layers', () => {
  const imports = globSync('**/*.ts', { cwd: SRC }).flatMap((file) =>
    [...readFileSync(join(SRC, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g)].map(([, path]) => ({
      file,
      from: file.split('/')[0],
      to: relative(SRC, join(SRC, dirname(file), path)).split('/')[0],
    })),
  );
  expect(imports.length).toBeGreaterThan(100);
  expect(
    imports.filter(({ from, to }) => layerOf(from) < 0 || layerOf(to) < layerOf(from) || FORBIDDEN[from]?.includes(to)),
  ).toEqual([]);
});
