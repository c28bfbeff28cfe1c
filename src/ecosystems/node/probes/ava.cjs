// AVA has no reporter interface, and its TAP would replace the readable output; this listens to its run status.
const { pathToFileURL } = require('node:url');
const probe = require('./probe.cjs');

exports.attach = (main) => {
  // A bare word may be a filter of the command's own, which more files would widen.
  const hasFilter = process.argv.slice(2).some((arg) => !arg.startsWith('-'));
  const files = hasFilter ? [] : (probe.only ?? []).filter((path) => path.startsWith(`${process.cwd()}/`));
  probe.addArguments('--no-fail-fast');
  // AVA reads each as a pattern.
  if (files.every((path) => /^[\w./@-]+\.[cm]?[jt]sx?$/.test(path))) process.argv.splice(2, 0, ...files);
  const status = pathToFileURL(main.replace(/(entrypoints\/)?cli\.m?js$/, 'lib/run-status.js'));
  import(status).then(
    ({ default: { prototype } }) => {
      const { emitStateChange } = prototype;
      const note = listen();
      prototype.emitStateChange = function (event) {
        note(event);
        return emitStateChange.call(this, event);
      };
    },
    // A version laid out otherwise is judged by its exit code.
    () => {},
  );
};

function listen() {
  const awaited = new Map();
  const hookErrors = new Map();
  let exited = false;
  process.on('exit', () => {
    for (const [key, [title, file]] of awaited) {
      if (!hookErrors.has(file)) continue;
      probe.test(title, file, 'failed', hookErrors.get(file));
      awaited.delete(key);
    }
    if (awaited.size === 0 && !exited) probe.end();
  });
  probe.begin('ava');
  return ({ type, title, testFile: file, skip, todo, knownFailing, err, nonZeroExitCode }) => {
    probe.started();
    const key = `${file}\0${title}`;
    const message =
      err && [err.message, ...(err.formattedDetails ?? err.values ?? []).map((part) => part.formatted)].join('\n');
    if (type === 'selected-test' && (skip || todo)) probe.test(title, file, 'skipped');
    else if (type === 'selected-test') awaited.set(key, [title, file]);
    else if (type === 'hook-failed') hookErrors.set(file, message);
    else if (type === 'uncaught-exception')
      probe.loadFailure(file, err.message ?? err.originalError?.message ?? 'Uncaught exception');
    else if (type === 'process-exit' || (type === 'worker-failed' && !nonZeroExitCode)) exited = true;
    else if (type === 'test-passed' || type === 'test-failed') {
      awaited.delete(key);
      probe.test(
        title,
        file,
        type === 'test-failed' ? 'failed' : knownFailing ? 'skipped' : 'passed',
        message,
        err?.stack,
      );
    }
  };
}
