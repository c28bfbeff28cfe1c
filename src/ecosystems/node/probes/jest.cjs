const { readFileSync } = require('node:fs');
const probe = require('./probe.cjs');

let restoreArguments = () => {};

/** Before version 30, Jest reports a `test.failing` that fails as an ordinary pass. */
function titlesExpectedToFail(file) {
  const marked = readFileSync(file, 'utf8').matchAll(/\.failing\(\s*(['"`])(.*?)\1/g);
  return new Set([...marked].map((match) => match[2]));
}

/** How long a whole suite's timers and connections get to close by themselves. */
const GRACE_MS = 60_000;

/**
 * Jest ends its workers, whatever a test left open. With one file or two cores it has no workers, and would then wait for ever.
 * It warns once all its work is done and its exit code is set.
 */
function endIfItStays() {
  const end = () => {
    if (!probe.only) probe.lingered();
    process.exit();
  };
  for (const method of ['warn', 'error']) {
    const print = console[method];
    console[method] = (...args) => {
      if (typeof args[0] === 'string' && args[0].includes('Jest did not exit'))
        setTimeout(end, probe.only ? 0 : GRACE_MS).unref();
      print.apply(console, args);
    };
  }
}

module.exports = class Reporter {
  static attach() {
    probe.begin('jest');
    const narrows = probe.only && !process.argv.some((arg) => /^--(filter|shard)\b/.test(arg));
    restoreArguments = probe.addArguments(
      ...(process.argv.some((arg) => arg.startsWith('--reporters')) ? [] : ['--reporters=default']),
      `--reporters=${__filename}`,
      '--bail=0',
      ...(narrows ? probe.nameFilter('--testNamePattern', /^(-t|--test-?name-?pattern)\b/i) : []),
      ...(narrows ? ['--coverage=false', '--passWithNoTests', `--filter=${__dirname}/jest-filter.cjs`] : []),
    );
  }

  constructor() {
    restoreArguments();
  }

  onTestStart() {
    probe.started();
  }

  onTestResult({ context }, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) probe.loadFailure(file, testExecError.message || failureMessage || '');
    const expectedToFail = titlesExpectedToFail(file);
    const project = context.config.displayName?.name;
    for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
      const name = [...(project ? [project] : []), ...ancestorTitles, title].join(' > ');
      const passed = status === 'passed' && !(failing ?? expectedToFail.has(title));
      const [message] = failureMessages;
      probe.test(name, file, status === 'failed' ? 'failed' : passed ? 'passed' : 'skipped', message, message);
    }
  }

  onRunComplete() {
    probe.end();
    endIfItStays();
  }
};
