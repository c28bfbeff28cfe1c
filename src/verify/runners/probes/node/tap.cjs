const { writeFileSync } = require('node:fs');
const probe = require('./probe.cjs');

exports.attach = () => {
  if (/^(report|build|plugin|config|list|versions?)$/.test(process.argv[2])) return;
  writeFileSync(`${probe.stem}.tap`, '');
  writeFileSync(`${probe.stem}.tap.cwd`, process.cwd());
  probe.addArguments(`--output-file=${probe.stem}.tap`);
};
