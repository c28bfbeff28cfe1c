import { expect, test } from 'vitest';
import { Tree } from '../../../src/ecosystems/shared/tree.ts';
import { judgeNewlyLeftOut } from '../../../src/verify/judge/missing-checks.ts';
import { toOutcomes } from '../../../src/verify/judge/outcome.ts';
import { findCommandChanges, findRenamedScripts, judgeOwnCommands } from '../../../src/verify/judge/own-commands.ts';
import { withoutUnrunnable } from '../../../src/verify/judge/unrunnable.ts';
import { CI, found, workflow } from '../../environment/found.ts';

const check = (command, more = {}) => ({ name: 'step', kind: 'other', cwd: '', prelude: [], command, ...more });
const tree = (...paths) =>
  new Tree(
    paths.map((path) => ({ path, mode: '100644', oid: path })),
    new Map(),
  );
const result = ({ name, kind, command }, exitCode, log = '', report = undefined) => {
  const outcome = exitCode === 0 ? 'passed' : exitCode === null ? 'timed-out' : 'failed';
  return { run: { name, kind, command, exitCode, outcome }, log, report };
};
const outcomes = (...checks) => toOutcomes({ setup: [], checks });
const changes = (old, fresh) => findCommandChanges(old, { checks: old, spare: [] }, { checks: [fresh], spare: [] });
const inScript = { kind: 'lint', origin: 'lint' };

test.each([
  [check('node sizes.js'), 1, 'too large', 'failures'],
  [check('./scripts/lint'), 127, 'bash: line 3: ./scripts/lint: No such file or directory', 'failures'],
  [check('./lint'), 126, 'bash: line 3: ./lint: Permission denied', 'failures'],
  [check('eslint .', inScript), 127, 'bash: line 3: eslint: command not found', 'failures'],
  [check('shellcheck a', inScript), 127, 'bash: line 3: shellcheck: command not found', 'notVerified'],
  [check('node links.js', inScript), 1, 'Error: getaddrinfo EAI_AGAIN example.com', 'gaps'],
  [check('node loop.js', inScript), null, '', 'gaps'],
])('a new command %j that ends with %s and %j is among the %s', (fresh, exitCode, log, list) => {
  const ran = { base: outcomes(), gone: outcomes(), fresh: outcomes(result(fresh, exitCode, log)) };
  const { findings } = judgeOwnCommands(changes([], fresh), ran, { base: tree(), head: tree() });
  expect(['failures', 'gaps', 'notVerified'].filter((name) => findings[name].length > 0)).toEqual([list]);
});

test.each([
  [check('node old.js'), check('node new.js'), 1, 'Cannot find module', true],
  [check('eslint .', inScript), check('biome lint', inScript), 127, 'bash: line 3: eslint: command not found', true],
  [check('eslint .', inScript), check('biome lint', inScript), 1, '3 problems', false],
])('%j gives way to %j if it ends with %s and %j: %s', (old, fresh, exitCode, log, givesWay) => {
  const ran = {
    base: outcomes(result(old, 0)),
    gone: outcomes(result(old, exitCode, log)),
    fresh: outcomes(result(fresh, 0)),
  };
  const { replaced } = judgeOwnCommands(changes([old], fresh), ran, { base: tree('old.js'), head: tree('new.js') });
  expect(replaced.has(old)).toBe(givesWay);
});

test.each([
  ['AssertionError: expected 1 to equal 2', ['unit', 'slow']],
  ['Error: connect ECONNREFUSED 127.0.0.1:9200', ['unit']],
])('beside a suite that works, one whose tests all fail with %j leaves %j', (message, kept) => {
  const checks = ['unit', 'slow'].map((name) => check('jest', { name, kind: 'test', job: 'ci' }));
  const report = (test) => ({ complete: true, loadFailures: [], tests: [{ name: 'a', ...test }] });
  const base = outcomes(
    result(checks[0], 0, '', report({ status: 'passed' })),
    result(checks[1], 1, '', report({ status: 'failed', message })),
  );
  const left = withoutUnrunnable({ checks, projects: [], leftOut: [] }, base);
  expect(left.checks.map(({ name }) => name)).toEqual(kept);
  expect(left.leftOut).toMatchObject(kept.includes('slow') ? [] : [{ reason: expect.stringContaining(message) }]);
});

const JOB = { env: { MODE: 'a' }, services: { db: { image: 'postgres:16' } }, steps: ['flake8', 'pytest'] };
const before = (step) => ({ steps: ['flake8', step, 'pytest'] });

test.each([
  ['its variables', { env: { MODE: 'b' } }, ['flake8', 'pytest']],
  ['its services', { services: { db: { image: 'postgres:17' } } }, ['pytest']],
  ["a service's variables", { services: { db: { image: 'postgres:16', env: { POSTGRES_DB: 'b' } } } }, ['pytest']],
  ['an install', before('pip install attrs==20.1'), ['pytest']],
  ['housekeeping', before('echo "A=$(cat a)" >> $GITHUB_ENV'), ['pytest']],
  ['a version', before({ uses: 'actions/setup-python@v5', with: { 'python-version': '3.9' } }), ['flake8', 'pytest']],
  ['only lines and colours', { env: { FORCE_COLOR: '1', MODE: 'a' }, ...before('echo hi') }, []],
])("a change to a job's %s makes its own commands of %j", async (_, edit, commands) => {
  const [known, own] = await Promise.all(
    [JOB, { ...JOB, ...edit }].map(async (ci) => (await found({ [CI]: workflow({ ci }) })).environment),
  );
  expect(findCommandChanges(known.checks, known, own).fresh.map(({ command }) => command)).toEqual(commands);
});

test("a change to a job's variables alters the detected suite that stands in for the job", async () => {
  const [known, own] = await Promise.all(
    [JOB, { ...JOB, env: { MAIL_HOST: 'a' } }].map(async (ci) => {
      const files = { 'requirements.txt': 'pytest', 'test_a.py': '', [CI]: workflow({ ci }) };
      return (await found(files, {}, { use: 'surroundings' })).environment;
    }),
  );
  const { fresh } = findCommandChanges(known.checks, known, own);
  expect(fresh).toMatchObject([{ command: 'python3 -m pytest' }]);
  expect(fresh[0].prelude.join()).toContain('MAIL_HOST=a');
});

const NO_SERVER = 'Error: connect ECONNREFUSED 127.0.0.1:6379';
const WRONG = 'AssertionError: expected 1 to equal 2';

test.each([
  [undefined, undefined, true, 0],
  [undefined, WRONG, false, 1],
  [NO_SERVER, undefined, true, 0],
  [WRONG, undefined, false, 0],
  ['ValidationError: 1 validation error for Settings\nmail_host\n  field required', undefined, true, 0],
  ['Error: MAIL_HOST must be provided', undefined, true, 0],
  ['ValidationError: 1 validation error for Order\ntotal_price\n  field required', undefined, false, 0],
  ['Error: Missing required environment variable: MAIL_HOST', undefined, true, 0],
  ['Error: lib.js has 200 bytes, required: at most 100 (MAIL_HOST)', undefined, false, 0],
  ['AssertionError: expected mail_host to equal 2', undefined, false, 0],
])('a test ends with %j in the old setting and %j in the new: replaced is %s', (still, now, isReplaced, failures) => {
  const [old, fresh] = ['export MODE=a', 'export MODE=a MAIL_HOST=b'].map((setting) =>
    check('jest', { kind: 'test', setting, prelude: [setting] }),
  );
  const ending = (message) =>
    outcomes(
      result(old, message ? 1 : 0, '', {
        complete: true,
        loadFailures: [],
        tests: [{ name: 'a', status: message ? 'failed' : 'passed', message }],
      }),
    );
  const ran = { base: ending(), gone: ending(still), fresh: ending(now) };
  const { replaced, findings } = judgeOwnCommands(changes([old], fresh), ran, { base: tree(), head: tree() });
  expect(replaced.has(old)).toBe(isReplaced);
  expect(findings.failures).toHaveLength(failures);
});

test.each([
  ['Error: getaddrinfo EAI_AGAIN example.com', 0],
  [WRONG, 1],
])('a step that does not run on the base, and says %j in a new setting, makes %i failures', (log, failures) => {
  const [old, fresh] = ['old', 'new'].map((setting) => check('./api-tests', { job: 'ci', setting }));
  const altered = findCommandChanges([], { checks: [old], spare: [] }, { checks: [fresh], spare: [] });
  const ran = { base: outcomes(), gone: outcomes(), fresh: outcomes(result(fresh, 1, log)) };
  const { findings } = judgeOwnCommands(altered, ran, { base: tree(), head: tree() });
  expect([altered.fresh, findings.gaps, findings.failures.length]).toEqual([[fresh], [], failures]);
});

test('a test that fails on the base too does not keep out a setting that the others need', () => {
  const [old, fresh] = ['old', 'new'].map((setting) => check('jest', { kind: 'test', setting }));
  const ending = (message) => {
    const tests = [
      { name: 'a', status: message ? 'failed' : 'passed', message },
      { name: 'b', status: 'failed', message: WRONG },
    ];
    return outcomes(result(old, 1, '', { complete: true, loadFailures: [], tests }));
  };
  const ran = { base: ending(), gone: ending(NO_SERVER), fresh: ending() };
  expect(judgeOwnCommands(changes([old], fresh), ran, { base: tree(), head: tree() }).replaced.has(old)).toBe(true);
});

test.each([
  ['a workflow', { job: 'ci' }, 1, [expect.stringContaining('in tools, a folder that the change removes')]],
  ['a workflow that makes the folder', { job: 'ci' }, 0, []],
  ['the configuration', {}, 1, []],
])('a check whose folder is gone, and that is still named by %s', (_, more, exitCode, failures) => {
  const stranded = check('node k.js', { cwd: 'tools', ...more });
  const environment = { checks: [stranded], spare: [] };
  const ran = { base: outcomes(), gone: outcomes(), fresh: outcomes(result(stranded, exitCode)) };
  const trees = { base: tree('tools/k.js'), head: tree('tooling/k.js') };
  const { findings } = judgeOwnCommands(findCommandChanges([], environment, environment, [stranded]), ran, trees);
  expect(findings.failures).toEqual(failures);
});

const side = async (scripts, ...steps) =>
  (await found({ 'package.json': { scripts }, [CI]: workflow({ ci: [{ uses: 'actions/checkout@v4' }, ...steps] }) }))
    .environment;
const LINT = 'node rules.js && eslint .';

test.each([
  [{ 'lint:js': LINT }, 'npm run lint:js', true],
  [{}, LINT, true],
  [{ 'lint:js': 'eslint .' }, 'npm run lint:js', false],
  [{ 'lint:js': `node rewrite.js && ${LINT}` }, 'npm run lint:js', false],
  [{ 'lint:js': `export RULES=off && ${LINT}` }, 'npm run lint:js', false],
  [{ 'lint:js': LINT }, { run: 'npm run lint:js', 'continue-on-error': true }, false],
  [{ 'lint:js': LINT }, 'npm run lint', false],
])('the script "lint" is only renamed in %j under the step %j: %s', async (scripts, step, isRenamed) => {
  const renamed = findRenamedScripts(await side({ lint: LINT }, 'npm run lint'), await side(scripts, step));
  expect(renamed.map(({ origin }) => origin)).toEqual(isRenamed ? ['lint', 'lint'] : []);
});

test('a check that the change adds and that cannot run here is named, and an old one is not named twice', async () => {
  const old = 'docker run old lint';
  const [known, own] = [await side({}, old), await side({}, { uses: 'crate-ci/typos@v1' }, old)];
  expect(judgeNewlyLeftOut(known, own).notVerified).toEqual([expect.stringContaining('crate-ci/typos')]);
});
