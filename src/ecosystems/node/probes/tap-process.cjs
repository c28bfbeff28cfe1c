// In a narrowed run, ends the process of each test file that is not wanted. To name the files would widen the command,
// and tap fails if `--save` leaves it none.
const { writeSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');
const probe = require('./probe.cjs');

// Neither tap's `before` script, which has no id, nor a process that a test starts.
if (isMainThread && process.env.TAP_CHILD_ID && process.env.PATCHPROOF_TAP_PID === String(process.ppid)) {
  if (!process.argv.slice(1).some(probe.isWanted)) {
    writeSync(1, 'TAP version 13\n1..0\n');
    process.exit(0);
  }
  // From version 18, tap writes the options again with quotes of its own.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/"--require"(?= "[^"]*\/tap-process\.cjs")/, '--require');
  probe.stopPreloading(__filename);
}
