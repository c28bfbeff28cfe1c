const { mkdirSync, writeFileSync } = require('node:fs');
const probe = require('./probe.cjs');

exports.attach = (main) => {
  if (/^(report|build|plugin|config|list|versions?)$/.test(process.argv[2])) return;
  mkdirSync(`${probe.stem}/files`, { recursive: true });
  writeFileSync(`${probe.stem}/cwd`, process.cwd());
  process.on('exit', (code) => writeFileSync(`${probe.stem}/status`, String(process.exitCode ?? code)));
  // From version 18, `--output-file` loses its first lines and doubles the log.
  probe.addArguments(`--output-dir=${probe.stem}/files`, '--no-bail');
  if (probe.only) narrow(main.endsWith('/bin/run.js'));
};

/** Part of a suite would miss tap's coverage threshold, which is on by default. Its options changed in version 18. */
function narrow(isOld) {
  probe.addArguments(
    ...(isOld ? ['--no-check-coverage', '--no-coverage'] : ['--disable-coverage', '--allow-empty-coverage']),
  );
  const preload = `--require ${JSON.stringify(`${__dirname}/tap-process.cjs`)}`;
  process.env.NODE_OPTIONS = `${preload} ${process.env.NODE_OPTIONS ?? ''}`;
  process.env.PATCHPROOF_TAP_PID = String(process.pid);
}
