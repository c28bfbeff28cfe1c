import { expect, test } from 'vitest';
import { filterFindings } from '../../src/review/filter.ts';
import { suggestionPasses } from '../../src/review/repro.ts';
import { gitRepo } from '../support/git-repo.ts';
import { finding } from '../support/scripts.ts';
import { verifierFor } from '../verify/verifier-setup.ts';

const YAML = 'spec:\n  replicas: 1\n  paused: true\n';
const PYTHON = 'def f(x):\n    y = x\n    return y\n';
const SCRIPT = 'function f(x) {\n  if (x) {\n    a();\n  }\n  b();\n}\n';

test.each([
  ['is right', YAML, 2, '  replicas: 2\n', '  replicas: 2\n'],
  ['deletes its line', YAML, 2, '', ''],
  ['only moves its line left', YAML, 3, 'paused: true', 'paused: true'],
  ['lost its indent', YAML, 2, 'replicas: 2', '  replicas: 2'],
  ['lost its indent, with CRLF', YAML.replaceAll('\n', '\r\n'), 2, 'replicas: 2', '  replicas: 2'],
  ['lost a tab', 'all:\n\tcc a.c\n', 2, 'cc b.c', '\tcc b.c'],
  ['lost the indent of its first line', YAML, 2, 'replicas: 2\n  min: 1', '  replicas: 2\n  min: 1'],
  ['lost the indent of every line', YAML, 2, 'replicas: 2\nmin: 1', '  replicas: 2\n  min: 1'],
  ['is a block from the margin', PYTHON, 2, 'if x:\n    y = 1', '    if x:\n        y = 1'],
  ['is a trimmed block', PYTHON, 2, 'if x:\n        y = 1', '    if x:\n        y = 1'],
  ['is a list item from the margin', 'a:\n  - b: 1\n', 2, '- b: 2\n  c: 3', '  - b: 2\n    c: 3'],
  ['is a flattened block', PYTHON, 2, 'if x:\ny = 1', undefined],
  ['lost part of its indent', PYTHON, 2, '  y = 1', undefined],
  ['repeats the line above', YAML, 2, 'spec:\n  replicas: 2', '  replicas: 2'],
  ['repeats the line below', YAML, 2, '  replicas: 2\n  paused: true', '  replicas: 2'],
  ['repeats the line above and lost its indent', YAML, 3, 'replicas: 1\npaused: false', '  paused: false'],
  ['repeats the block around it', SCRIPT, 3, '  if (x) {\n    c();\n  }', '    c();'],
  ['repeats a closing brace', SCRIPT, 5, '  c();\n}', '  c();'],
  ['closes a block of its own', SCRIPT, 5, '  if (y) {\n    b();\n  }', '  if (y) {\n    b();\n  }'],
  ['ends like the line below, but deeper', PYTHON, 2, '    if x:\n        return y', '    if x:\n        return y'],
  ['is only the line above', YAML, 3, '  replicas: 1', undefined],
  ['is only its neighbour and itself', YAML, 2, 'spec:\n  replicas: 1', undefined],
])('a suggestion that %s', (_, source, line, suggestion, offered) => {
  const files = new Map([['double.js', Buffer.from(source)]]);
  const { candidates } = filterFindings([finding({ line, suggestion })], files, [], { ignore: [], severity: 'minor' });
  expect(candidates.map((candidate) => candidate.suggestion)).toEqual([offered]);
});

test('a suggestion is verified only if a check depends on its lines', async () => {
  const repo = gitRepo({ 'app.conf': 'port=1\nname=a\n', 'deploy.yml': YAML });
  const config = { checks: [{ name: 'test', kind: 'test', run: 'grep -q "^port=[0-9]" app.conf' }] };
  const { verifier, workspace } = await verifierFor(repo, { config });
  const reproContext = { repository: workspace.repository, verifier, base: repo.base, head: repo.base, flags: [] };
  const passes = (path, line, suggestion) =>
    suggestionPasses(reproContext, finding({ path, line, suggestion }), undefined);
  expect(await passes('app.conf', 1, 'port=2')).toBe(true);
  expect(await passes('app.conf', 1, 'port=x')).toBe(false);
  expect(await passes('app.conf', 2, 'name=b')).toBeUndefined();
  expect(await passes('deploy.yml', 2, '  replicas: 2')).toBeUndefined();
});
