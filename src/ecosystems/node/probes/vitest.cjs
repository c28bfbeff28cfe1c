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
    ...(narrows ? probe.nameFilter('--testNamePattern', /^(-t|--test-?name-?pattern)\b/i) : []),
    ...(process.argv.includes('--run') ? [] : ['--run']),
    ...(narrows ? ['--no-coverage', '--passWithNoTests=true'] : []),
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

/** The files that ended before the sample did. In any other, a skipped test may just have been left out. */
const whole = new Set();
let isCut = false;

/** A worker gets the list of set-up files as it is when its file starts, so one that is added reaches the files to come. */
function cut({ config, projects }) {
  isCut = true;
  for (const project of projects) {
    project.config.setupFiles.push(join(__dirname, 'vitest-list.mjs'));
    project.vite?.config.server.fs.allow.push(__dirname);
  }
  // Part of a suite would miss them.
  for (const key of Object.keys(config.coverage.thresholds ?? {})) delete config.coverage.thresholds[key];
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
  else if (state === 'skip' && isCut && !whole.has(task.file)) probe.test(name, file, 'listed');
  else if (state === 'skip' || state === 'todo') probe.test(name, file, 'skipped');
  else return false;
  return true;
}

let ended = false;

function report(files) {
  if (ended) return;
  ended = true;
  const finished = files.map((file) => {
    if (file.tasks.length > 0) return visit(file, file.filepath, file.projectName ? [file.projectName] : []);
    // The added set-up file may be why it did not load, and a red sample is run again whole.
    if (isCut && !whole.has(file) && errorOf(file)) probe.test('', file.filepath, 'listed');
    if (errorOf(file)) probe.loadFailure(file.filepath, errorOf(file));
    return /^(pass|fail|skip)$/.test(file.result?.state ?? file.mode);
  });
  if (finished.every(Boolean)) probe.end();
}

exports.Reporter = class {
  onInit(vitest) {
    restoreArguments();
    this.vitest = vitest;
    if (narrows) narrow(vitest);
  }

  /** From version 3, as is the next. */
  onTestCaseResult(test) {
    if (!isCut && test.result().state === 'passed' && probe.endsSample()) cut(this.vitest);
  }

  onTestModuleEnd({ task }) {
    if (!isCut) whole.add(task);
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
