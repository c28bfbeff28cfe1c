import { expect, test } from 'vitest';
import { isProtected } from '../../src/policy/paths.ts';

const GLOBS = ['migrations/**', '/deploy/', '*.lock', ''];

test.each([
  '.github/workflows/ci.yml',
  '.github',
  '.GitHub/agent.yml',
  '.github/odd\nname.yml',
  'AGENTS.md',
  'a/.b/CLAUDE.md',
  'a/.claude/instructions.md',
  'docs/CONTRIBUTING.rst',
  'migrations/.keep',
  'deploy/a/b.sh',
  'yarn.lock',
])('%j is protected', (path) => expect(isProtected(path, GLOBS)).toBe(true));

test.each(['src/a.js', 'src/contributing-page.tsx', '.githubx/a', 'a/migrations/b', 'MY_AGENTS.md'])(
  '%j is not',
  (path) => expect(isProtected(path, GLOBS)).toBe(false),
);

test('a negated glob makes an exception, but never to the defaults', () => {
  const globs = ['db/**', '!db/README.md', '!.github/**'];
  const paths = ['db/a.sql', 'db/README.md', 'src/a.js', '.github/a.yml'];
  expect(paths.filter((path) => isProtected(path, globs))).toEqual(['db/a.sql', '.github/a.yml']);
});

test.each([
  ['app/(auth)/**', 'app/(auth)/login.ts'],
  ['app/(auth)', 'app/(auth)/login.ts'],
  ['app/[id]/**', 'app/[id]/page.ts'],
  ['**/*.{sql, prisma}', 'db/schema.prisma'],
  ['*.sql', 'db/deep/a.sql'],
  ['db/*', 'db/deep/a.sql'],
  ['secret*', 'config/secrets.yml'],
])('%j, as people write it, protects %j', (glob, path) => {
  expect([path, 'app/auth/login.ts'].map((one) => isProtected(one, [glob]))).toEqual([true, false]);
});
