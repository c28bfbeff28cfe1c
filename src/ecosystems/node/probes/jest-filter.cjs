// Chooses among the files that Jest has found. Version 30 reads paths from the answer, and earlier ones objects.
const { isWanted } = require('./probe.cjs');

module.exports = (paths) => ({ filtered: paths.filter(isWanted).flatMap((test) => [test, { test }]) });
