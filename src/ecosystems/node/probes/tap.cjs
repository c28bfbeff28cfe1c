const { mkdirSync, writeFileSync } = require('node:fs');
const probe = require('./probe.cjs');

exports.attach = () => {
  if (/^(report|build|plugin|config|list|versions?)$/.test(process.argv[2])) return;
  mkdirSync(`${probe.stem}/files`, { recursive: true });
  writeFileSync(`${probe.stem}/cwd`, process.cwd());
  process.on('exit', (code) => writeFileSync(`${probe.stem}/status`, String(process.exitCode ?? code)));
  // From version 18, `--output-file` loses its first lines and doubles the log.
  probe.addArguments(`--output-dir=${probe.stem}/files`, '--no-bail');
};
