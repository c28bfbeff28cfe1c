// Listens beside whichever reporter is in use. Mocha may start itself again with Node flags, so the listener is
// loaded by `--require`, which it passes on.
const { join } = require('node:path');
const probe = require('./probe.cjs');

exports.attach = () => {
  process.argv = process.argv.filter((arg) => arg !== '--watch' && arg !== '-w');
  process.argv.splice(2, 0, '--require', join(__dirname, 'mocha-listener.cjs'));
};

exports.listen = (Mocha) => {
  probe.begin('mocha');
  watchLoading(Mocha.prototype);
  neverBail(Mocha);
  if (probe.only) narrow(Mocha.Runner.prototype);
  const { emit } = Mocha.Runner.prototype;
  const results = new Map();
  const begun = new Set();
  let first;
  Mocha.Runner.prototype.emit = function (event, subject, error) {
    first ??= this;
    probe.started();
    if (this === first) note(results, event, subject, error);
    if (this === first && event === 'suite') begun.add(subject);
    // In parallel mode the suites are in other processes.
    if (this === first && event === 'pass' && !this.isParallelMode?.() && probe.endsSample())
      listRest([...begun][0], begun, results);
    // After an error outside any test Mocha gives up on the rest, and still says that it has ended.
    if (this === first && event === 'end' && !this._abort) probe.end();
    // biome-ignore lint/complexity/noArguments: passes on whatever Mocha sends
    return emit.apply(this, arguments);
  };
};

/** A red test must not hide the results of the rest. */
function neverBail({ prototype, Suite }) {
  prototype.bail = function () {
    this.options.bail = false;
    return this;
  };
  Suite.prototype.bail = function (...setting) {
    return setting.length > 0 && this;
  };
}

/** Every file is still loaded, since any of them may hold hooks for all. */
function narrow(prototype) {
  const { run } = prototype;
  const isNamed = (test) => probe.names?.includes(nameOf(test)) ?? true;
  const prune = (suite) => {
    suite.tests = suite.tests.filter((test) => (!test.file || probe.isWanted(test.file)) && isNamed(test));
    suite.suites.forEach(prune);
  };
  prototype.run = function (...args) {
    prototype.run = run;
    prune(this.suite);
    return run.apply(this, args);
  };
}

/** Lists the tests of the suites that have not begun, and takes them out. Mocha passes over an empty suite's hooks. */
function listRest(suite, begun, results) {
  if (!begun.has(suite))
    for (const test of suite.tests.splice(0)) note(results, test.pending ? 'pending' : 'list', test);
  for (const inner of suite.suites) listRest(inner, begun, results);
}

function watchLoading(prototype) {
  const method = prototype.loadFilesAsync ? 'loadFilesAsync' : 'loadFiles';
  const load = prototype[method];
  prototype[method] = function (...args) {
    prototype[method] = load;
    let file;
    this.suite.on('pre-require', (_, path) => {
      file = path;
    });
    const fail = (error) => {
      probe.loadFailure(file, probe.describeError(error));
      probe.end();
      throw error;
    };
    try {
      return load.apply(this, args)?.catch(fail);
    } catch (error) {
      return fail(error);
    }
  };
}

const nameOf = (test) => test.titlePath?.().join(' > ') ?? test.fullTitle();
const testsUnder = (suite) => [...(suite?.tests ?? []), ...(suite?.suites ?? []).flatMap(testsUnder)];

function note(results, event, subject, error) {
  const set = (test, status, message) => {
    results.set(test, [nameOf(test), test.file, status, message, error?.stack]);
  };
  if (event === 'pass' && !results.has(subject)) set(subject, 'passed');
  if (event === 'pending') set(subject, 'skipped');
  if (event === 'list') set(subject, 'listed');
  if (event === 'fail') {
    // A hook that fails keeps the rest of its suite from running.
    const stopped = subject.type === 'hook' ? testsUnder(subject.parent).filter((test) => !results.has(test)) : [];
    for (const test of stopped.length > 0 ? stopped : [subject]) set(test, 'failed', probe.describeError(error));
  }
  if (event === 'end') {
    for (const result of results.values()) probe.test(...result);
    results.clear();
  }
}
