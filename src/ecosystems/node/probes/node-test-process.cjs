// Node counts a test file as passed if its process exits with 0, however early. Each one leaves a mark until it
// has run out of work, or has failed.
const { rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { isMainThread } = require('node:worker_threads');
const probe = require('./probe.cjs');

const has = (pattern) => process.execArgv.some((flag) => pattern.test(flag));

if (isMainThread && process.env.NODE_TEST_CONTEXT) {
  if (!probe.isWanted(process.argv[1])) process.exit(0);
  probe.stopPreloading(__filename);
  if (!has(/^--test-force-exit/)) {
    const mark = join(__dirname, 'results', `running-${process.ppid}-${process.pid}`);
    const unmark = () => rmSync(mark, { force: true });
    writeFileSync(mark, '');
    process.on('beforeExit', unmark).on('exit', (code) => code && unmark());
  }
} else if (isMainThread) {
  probe.begin('node:test');
  if (!has(/^--test$/) || has(/isolation=none$/)) probe.stopPreloading(__filename);
  const at = process.execArgv.findIndex((flag) => flag.endsWith('/node-test.cjs'));
  // Or a process that a test forks would report too.
  if (at !== -1 && !has(/^--test$/)) process.execArgv.splice(at, 2);
}
