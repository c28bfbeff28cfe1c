const { join } = require('node:path');
const probe = require('./probe.cjs');

const narrows = probe.only && !process.argv.some((arg) => arg.startsWith('--shard'));
let restoreArguments = () => {};

exports.attach = () => {
  if (/^(bench|list|init)$/.test(process.argv[2])) return;
  if (/^(watch|dev)$/.test(process.argv[2])) process.argv[2] = 'run';
  process.argv = process.argv.filter((arg) => arg !== '-w');
  if (narrows) process.argv = process.argv.filter((arg) => !/^--(coverage|passWithNoTests)/.test(arg));
  probe.begin('vitest');
  restoreArguments = probe.addArguments(
    ...(process.argv.some((arg) => arg.startsWith('--reporter')) ? [] : ['--reporter=default']),
    `--reporter=${join(__dirname, 'vitest-reporter.mjs')}`,
    '--bail=0',
    ...(process.argv.includes('--run') ? [] : ['--run']),
    ...(narrows ? ['--coverage.enabled=false', '--passWithNoTests=true'] : []),
  );
};

/** Chooses among the files that Vitest has found. A file as an argument would widen a filter of the command's own. */
function narrow(vitest) {
  const [owner, method] = vitest.specifications
    ? [vitest.specifications, 'getRelevantTestSpecifications']
    : [vitest, 'filterTestsBySource'];
  const find = owner[method]?.bind(owner);
  const isWanted = (found) => probe.isWanted(found.moduleId ?? (Array.isArray(found) ? found[1] : found));
  if (find) owner[method] = async (...args) => (await find(...args)).filter(isWanted);
}

const errorOf = (task) => task.result?.errors?.[0] && probe.describeError(task.result.errors[0]);

/** Returns false if a test was left without a result. */
function visit(task, file, path, hookError) {
  if (task.tasks) {
    const error = errorOf(task) ?? hookError;
    return task.tasks.map((child) => visit(child, file, [...path, child.name], error)).every(Boolean);
  }
  const state = task.result?.state ?? task.mode;
  const name = path.join(' > ');
  if (state === 'fail') probe.test(name, file, 'failed', errorOf(task), task.result.errors?.[0]?.stack);
  else if (state === 'pass') probe.test(name, file, task.fails ? 'skipped' : 'passed');
  else if (hookError) probe.test(name, file, 'failed', hookError);
  else if (state === 'skip' || state === 'todo') probe.test(name, file, 'skipped');
  else return false;
  return true;
}

let ended = false;

function report(files) {
  if (ended) return;
  ended = true;
  const whole = files.map((file) => {
    if (file.tasks.length > 0) return visit(file, file.filepath, file.projectName ? [file.projectName] : []);
    if (errorOf(file)) probe.loadFailure(file.filepath, errorOf(file));
    return /^(pass|fail|skip)$/.test(file.result?.state ?? file.mode);
  });
  if (whole.every(Boolean)) probe.end();
}

exports.Reporter = class {
  onInit(vitest) {
    restoreArguments();
    if (narrows) narrow(vitest);
  }

  onTestModuleQueued() {
    probe.started();
  }

  /** This and `onFinished` serve up to version 3. */
  onPathsCollected() {
    probe.started();
  }

  onFinished(files = []) {
    report(files);
  }

  onTestRunEnd(modules) {
    report(modules.map((module) => module.task));
  }
};
