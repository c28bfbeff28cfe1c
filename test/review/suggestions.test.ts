import { expect, test } from 'vitest';
import { filterFindings } from '../../src/review/filter.ts';
import { suggestionPasses } from '../../src/review/repro.ts';
import { gitRepo } from '../support/git-repo.ts';
import { finding } from '../support/scripts.ts';
import { verifierFor } from '../verify/verifier-setup.ts';

const YAML = 'spec:\n  replicas: 1\n  paused: true\n';
const PYTHON = 'def f(x):\n    y = x\n    return y\n';
const SCRIPT = 'function f(x) {\n  if (x) {\n    a();\n  }\n  b();\n}\n';
const KEYS = 'top:\n  mid:\n    a: 0\n    b: 0\n  last: 0\n';
const LOOP = 'def f(xs):\n    n = 0\n    for x in xs:\n        if x:\n            n += 1\n    return n\n';

function offered(source, lines, suggestion) {
  const [line, endLine] = [lines].flat();
  const files = new Map([['double.js', Buffer.from(source)]]);
  const config = { ignore: [], severity: 'minor' };
  const { candidates } = filterFindings([finding({ line, endLine, suggestion })], files, [], config);
  return candidates.map((candidate) => candidate.suggestion);
}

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
  ['is too deep', YAML, 2, '    replicas: 2', '  replicas: 2'],
  ['is too deep on every line', YAML, [2, 3], '    replicas: 2\n    paused: false', '  replicas: 2\n  paused: false'],
  ['is too deep for the margin', 'a = 1\nb = 2\n', 2, '    b = 3', 'b = 3'],
  ['is too deep, and would join the block above', KEYS, 5, '    last: 1', undefined],
  ['is too deep on its first line', YAML, [2, 3], '    replicas: 2\n  paused: false', undefined],
  ['is too deep on a later line', YAML, 2, '  replicas: 2\n    min: 1', undefined],
  ['is too deep on a later statement', PYTHON, 2, '    y = x\n        y += 1', undefined],
  ['unwraps a block and keeps its depth', LOOP, [3, 5], '            n += 1', '    n += 1'],
  ['lost the indent of a later line', YAML, [2, 3], '  replicas: 2\npaused: false', undefined],
  ['lost the indent of a line that it adds', YAML, 3, '  paused: false\nmin: 1', undefined],
  ['lost part of the indent of a later line', KEYS, [3, 4], '    a: 1\n  b: 3', undefined],
  ['lost an indent within its own block', KEYS, [2, 4], '  mid:\n    a: 1\n  b: 3', undefined],
  ['lost the indent of a branch', PYTHON, 2, '    if x:\n        y = 1\nelse:\n        y = 2', undefined],
  ['lost the indent of a body', PYTHON, 2, '    if x:\n    y = 1', undefined],
  ['leaves the lines below without their parent', KEYS, 2, '  mid: 1', undefined],
])('a suggestion that %s', (_, source, lines, suggestion, expected) => {
  expect(offered(source, lines, suggestion)).toEqual([expected]);
});

test.each([
  ['wraps keys', YAML, [2, 3], '  scale:\n    replicas: 1\n    paused: true'],
  ['unwraps keys', KEYS, [2, 4], '  a: 0\n  b: 0'],
  ['wraps statements', PYTHON, [2, 3], '    try:\n        y = x\n        return y\n    except E:\n        return 0'],
  ['unwraps statements', LOOP, [4, 5], '        n += 1'],
  ['unwraps braces', SCRIPT, [2, 4], '  a();'],
  ['wraps in a block with no brackets', 'def f(x)\n  y = x\n  y\nend\n', 2, '  if x\n    y = x\n  end'],
  ['wraps in an element', '<a>\n  <b />\n</a>\n', 2, '  <c>\n    <b />\n  </c>'],
  ['adds a branch to the block around it', LOOP, 5, '            n += 1\n        else:\n            n -= 1'],
  ['adds a branch with braces', SCRIPT, 3, '    a();\n  } else {\n    c();'],
  ['adds a line before a closing brace', SCRIPT, 4, '    c();\n  }'],
  ['adds to the block above', KEYS, 5, '    c: 0\n  last: 0'],
  ['adds a function after its own', PYTHON, 3, '    return g(y)\n\n\ndef g(y):\n    return y'],
  ['breaks a chain of calls', SCRIPT, 5, '  b()\n    .then(c);'],
  ['holds text at the margin', PYTHON, 2, '    y = """\ntext\n"""'],
  ['adds a rule to a Makefile', 'all:\n\tcc a.c\n', 2, '\tcc a.c\n\nb: b.c\n\tcc b.c'],
])('a suggestion that %s is offered as it is', (_, source, lines, suggestion) => {
  expect(offered(source, lines, suggestion)).toEqual([suggestion]);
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
