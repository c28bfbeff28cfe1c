import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';

const ROOT = join(import.meta.dirname, '..');
const PAGES = globSync(['*.md', 'docs/**/*.md'], { cwd: ROOT });
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const parse = (markdown) => remark().use(remarkGfm).parse(markdown);
const trees = new Map(PAGES.map((page) => [page, parse(read(page))]));

function findNodes(tree, types) {
  const nodes = [];
  visit(tree, types, (node) => {
    nodes.push(node);
  });
  return nodes;
}

/** The anchors that GitHub gives a page's headings. A repeated one gets `-1`, `-2` and so on. */
function listAnchors(tree) {
  const slugs = findNodes(tree, ['heading']).map((heading) =>
    findNodes(heading, ['text', 'inlineCode'])
      .map(({ value }) => value)
      .join('')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** Whether a link, written in the file `from`, leads to a file and to a heading in it. */
function resolves(link, from) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  if (!anchor) return existsSync(join(ROOT, target));
  return trees.has(target) && listAnchors(trees.get(target)).includes(anchor);
}

const relativeLinks = (page) =>
  findNodes(trees.get(page), ['link', 'image', 'definition'])
    .map(({ url }) => url)
    .filter((url) => !URL.canParse(url));

test.each([
  ['docs/verdicts.md#--json', true],
  ['#limits', true],
  ['docs/no-such-page.md', false],
  ['docs/verdicts.md#no-such-heading', false],
])('from the README, %s resolves: %s', (link, expected) => {
  expect(resolves(link, 'README.md')).toBe(expected);
});

test.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  expect(relativeLinks(page).filter((link) => !resolves(link, page))).toEqual([]);
});

test('the README links to every page', () => {
  const linked = relativeLinks('README.md').map((link) => link.split('#')[0]);
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

test('every page that the source names exists', () => {
  const sources = ['{src,testkit,bin,script,bench}/**/*.{ts,js}', 'Dockerfile', 'compose.yaml', 'app.yml'];
  const named = globSync(sources, { cwd: ROOT }).flatMap((file) =>
    [...read(file).matchAll(/(?<![\w/])docs\/[\w-]+\.md(#[\w-]+)?/g)].map(([link]) => ({ file, link })),
  );
  expect(named).not.toEqual([]);
  expect(named.filter(({ link }) => !resolves(link, 'README.md'))).toEqual([]);
});

test('every recipe is a valid configuration', () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read('docs/agent.schema.json')));
  const recipes = findNodes(trees.get('docs/recipes.md'), ['code']).filter(({ lang }) => lang === 'yaml');
  expect(recipes).not.toEqual([]);
  expect(recipes.map(({ value }) => value).filter((text) => !isValid(parseYaml(text)))).toEqual([]);
});
