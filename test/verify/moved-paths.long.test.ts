import { expect, test } from 'vitest';
import { CI, workflow } from '../environment/found.ts';
import { gitRepo } from '../support/git-repo.ts';
import { explained, verifyHead } from './verifier-setup.ts';

const SUITE = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
  'a.test.js': "require('node:test')('has settings', () => void require('fs').statSync('.env'));\n",
};
const ci = (step) => ({ [CI]: workflow({ ci: [step, 'npm test'] }) });
const LINT = '// Holds the code to the rules of the house.\n'.repeat(5);
const MOVED = { '.env.example': null, '.env.sample': 'A=1\n' };

test.each([
  ['follows it', ci('cp .env.sample .env'), 'passed'],
  ['stays as it was', {}, 'failed'],
  ['does something else', ci('cp a.test.js .env'), 'failed'],
])('a change moves a file that a step copies, and the step %s', async (_, step, verdict) => {
  const repo = gitRepo({ ...SUITE, '.env.example': 'A=1\n', ...ci('cp .env.example .env') });
  repo.commit({ ...MOVED, ...step });
  const evidence = await verifyHead(repo);
  expect(evidence.verdict, explained(evidence)).toBe(verdict);
});

test.each([
  ['tools/lint.js', '', 'passed'],
  ['tools/lint.js', 'throw 1;\n', 'failed'],
  ['tools/lint.js', 'void 0;\n', 'flagged'],
  ['lint.js', '\n', 'failed'],
  ['a.test.js', '\n', 'failed'],
])('a configured script moves, and the configuration names %s, which gains %j', async (path, text, verdict) => {
  const settings = (script) => ({
    checks: [
      { name: 'lint', run: `node ${script}` },
      { name: 'test', run: 'node --test' },
    ],
  });
  const file = (script) => ({ '.github/agent.yml': JSON.stringify(settings(script)) });
  const repo = gitRepo({ ...SUITE, '.env': '', 'lint.js': LINT, ...file('lint.js') });
  repo.commit({ 'lint.js': null, 'tools/lint.js': LINT + text, ...file(path) });
  const evidence = await verifyHead(repo, { config: settings('lint.js') });
  expect(evidence.verdict, explained(evidence)).toBe(verdict);
});
