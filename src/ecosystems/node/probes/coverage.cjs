// Part of a suite would miss a coverage threshold, so nyc and c8 check none in a narrowed run. An argument would not do,
// since `--100` and the `check-coverage` command override it.
const { join } = require('node:path');

const CHECKS = {
  nyc: (root) => [require(join(root, 'index.js')).prototype, 'checkCoverage'],
  c8: (root) => [require(join(root, 'lib/commands/check-coverage.js')), 'checkCoverages'],
};

exports.dropThresholds = (tool, main) => {
  try {
    const [owner, method] = CHECKS[tool](join(main, '../..'));
    owner[method] = async () => {};
  } catch {
    // A version laid out otherwise keeps its thresholds.
  }
};
