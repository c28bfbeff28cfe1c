import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { fallbackServices } from '../../../src/environment/services/fallback.ts';
import { resolveServices } from '../../../src/environment/services/resolve.ts';
import { readWorkflows } from '../../../src/environment/sources/workflows/read.ts';
import { findWeakenedWorkflows } from '../../../src/environment/sources/workflows/weakening/find.ts';
import { CI, treeWith, workflow, x } from './support.ts';

const range = (length) => Array.from({ length }, (_, index) => index);
const composite = (steps) => ({ runs: { using: 'composite', steps } });
const doubling = range(9).map((n) => `a${n + 1}: &a${n + 1} [${range(9).map(() => `*a${n}`)}]`);
const fanOut = range(9).map((n) => [`a${n}/action.yml`, composite(range(9).map(() => ({ uses: `./a${n + 1}` })))]);
const growing = range(30).reduce((inner) => `format('{0}{0}{0}{0}', ${inner})`, "'a'");

test.each([
  ['is longer than 500000 characters', `# ${'a'.repeat(500_000)}`],
  ['is nested more than 40 deep', '['.repeat(100_000)],
  ['is nested more than 40 deep', 'a: &a [*a]'],
  ['uses more than 200 aliases', ['a0: &a0 a', ...doubling].join('\n')],
  ['holds more than 50000 values', `[${'a,'.repeat(50_000)}]`],
  ['has a script of more than 30000 characters', workflow(['a'.repeat(30_001)])],
  ['has a script of more than 1000 pipes', workflow(['a|'.repeat(14_000)])],
  ['is not valid YAML', 'on: [push'],
  ['is not a valid workflow', workflow([x('nonsense.a')])],
  ['is not a valid workflow', ''],
  ['has a matrix of more than 256 legs', workflow(['a'], { strategy: { matrix: { a: range(17), b: range(16) } } })],
  [
    'has a matrix of more than 256 legs',
    workflow(['a'], { strategy: { matrix: Object.fromEntries(range(99).map((n) => [`a${n}`, range(9)])) } }),
  ],
  ['has a path filter of more than', workflow(['a'], {}, { on: { push: { paths: ['*a'.repeat(6000)] } } })],
  ['nests actions more than 10 deep', workflow([{ uses: './a' }]), { 'a/action.yml': composite([{ uses: './a' }]) }],
  ['calls workflows more than 10 deep', { on: ['push', 'workflow_call'], jobs: { a: { uses: `./${CI}` } } }],
  [
    'expands to more than 20000 steps',
    workflow([{ uses: './a0' }]),
    { ...Object.fromEntries(fanOut), 'a9/action.yml': composite([]) },
  ],
  ['expands to too much text', workflow([x(growing)])],
])('a file that %s is refused, and the others are read', async (reason, ci, files = {}) => {
  const tree = treeWith({ [CI]: ci, ...files, '.github/workflows/other.yml': workflow(['make test']) });
  expect(await readWorkflows(tree)).toMatchObject({
    jobs: [{ steps: [{ script: 'make test' }] }],
    leftOut: [{ cause: 'unreadable', reason: expect.stringContaining(reason), looksLikeCheck: true }],
  });
});

const KEYS =
  'on jobs steps run uses with env if needs strategy matrix include exclude services image ports container shell defaults outputs id runs-on working-directory __proto__ constructor <<'.split(
    ' ',
  );
const TEXTS = [
  ...[
    'matrix',
    'matrix.a.*',
    'fromJSON(env.A)',
    'toJSON(secrets)',
    'env.constructor',
    'steps.a.outputs.__proto__',
    'github.workspace',
    "join(matrix.*, '{')",
    "format('{1}')",
    'secrets.A',
  ].map(x),
  ...[
    './a',
    `./${CI}`,
    'actions/setup-node@v4',
    'constructor',
    'docker run -d -p',
    'docker compose up -d',
    'echo "A=\'" >> $GITHUB_ENV',
    'postgres:1',
    '${{',
    '\0late:A;\0',
    '$(',
    'npm test || true',
    '',
  ],
];
const anything = fc.anything({
  key: fc.constantFrom(...KEYS),
  values: [fc.constantFrom(...TEXTS), fc.string({ unit: 'binary' }), fc.integer(), fc.boolean(), fc.constant(null)],
  maxDepth: 2,
});
const VALID = workflow(
  [
    { id: 'a', if: 'true', run: `npm test ${x('matrix.a')}`, env: { A: 'a' }, shell: 'bash', 'working-directory': 'a' },
    { uses: './a', with: { a: 'a' } },
  ],
  {
    strategy: { matrix: { a: [1, 2], include: [{ b: 1 }] } },
    services: { db: { image: 'mysql', ports: [1], env: { MYSQL_USER: 'a' } } },
    container: 'node',
    outputs: { a: 'a' },
  },
);

/** The valid workflow with one of its values, chosen by a number, replaced. */
function replaced(choice, value) {
  const copy = structuredClone(VALID);
  const slots = (node) =>
    node instanceof Object ? Object.keys(node).flatMap((key) => [[node, key], ...slots(node[key])]) : [];
  const all = slots(copy);
  const [parent, key] = all[choice % all.length];
  parent[key] = value;
  return stringify(copy);
}

const file = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .tuple(fc.nat(), fc.oneof(fc.constantFrom(...TEXTS), anything))
      .map(([choice, value]) => replaced(choice, value)),
  },
  fc
    .tuple(fc.nat(500), fc.nat(20), fc.string())
    .map(([at, cut, text]) => stringify(VALID).slice(0, at) + text + stringify(VALID).slice(at + cut)),
  anything.map((value) => stringify(value)),
);

test('no file crashes the readers, and no placeholder comes out of them', async () => {
  const base = treeWith({ [CI]: VALID });
  let withSteps = 0;
  const holds = fc.asyncProperty(file, fc.constantFrom(...TEXTS), anything, async (ci, text, other) => {
    const tree = treeWith({
      [CI]: ci,
      'a/action.yml': composite([{ run: 'make lint', shell: 'bash', env: { A: text } }]),
      'compose.yaml': { services: { a: other } },
    });
    const { jobs } = await readWorkflows(tree);
    if (jobs.some(({ steps }) => steps.length > 0)) withSteps++;
    const { services } = resolveServices([...jobs.flatMap(({ services }) => services), ...fallbackServices(tree)]);
    expect(JSON.stringify([jobs, services])).not.toContain('\\u0000');
    expect(await findWeakenedWorkflows(base, tree, {})).toBeInstanceOf(Array);
  });
  await fc.assert(holds, { seed: 15, numRuns: 150 });
  expect(withSteps).toBeGreaterThan(50);
});
