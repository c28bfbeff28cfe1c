// Part of a suite would miss a coverage threshold, so nyc and c8 check none then. An argument would not do, since `--100`
// and the `check-coverage` command override it.
const { readdirSync, readFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const probe = require('./probe.cjs');

const CHECKS = {
  nyc: (root) => [require(join(root, 'index.js')).prototype, 'checkCoverage'],
  c8: (root) => [require(join(root, 'lib/commands/check-coverage.js')), 'checkCoverages'],
};

/** Whether a sample has left tests out. That of a short suite is the whole of it. */
function hasListedTests() {
  const folder = dirname(probe.stem);
  const lists = (name) => readFileSync(join(folder, name), 'utf8').includes('"status":"listed"');
  return readdirSync(folder).some((name) => name.endsWith('.events') && lists(name));
}

exports.attach = (tool, main) => {
  if (!probe.only && !probe.sampleSeconds) return;
  try {
    const [owner, method] = CHECKS[tool](join(main, '../..'));
    const check = owner[method];
    owner[method] = function (...args) {
      return probe.only || hasListedTests() ? Promise.resolve() : check.apply(this, args);
    };
  } catch {
    // A version laid out otherwise keeps its thresholds.
  }
};
