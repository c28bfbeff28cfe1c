const { realpathSync } = require('node:fs');

if (!process.env.MOCHA_WORKER_ID) {
  const at = process.argv.indexOf(__filename);
  if (at !== -1) process.argv.splice(at - 1, 2);
  const mocha = require(realpathSync(process.argv[1]).replace(/\/(bin|lib\/cli)\/[^/]+$/, ''));
  require('./mocha.cjs').listen(mocha.default ?? mocha);
}
