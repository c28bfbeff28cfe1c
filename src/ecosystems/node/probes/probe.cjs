// What the probes of all JavaScript runners share.
const { appendFileSync, existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

// Tests that share the runner's process may replace these.
const { stringify } = JSON;
const stem = join(__dirname, 'results', `${Date.now()}-${process.pid}`);

const pending = [];
let underWay = false;

/** From here on, a runner that dies was cut short; until here, it could not load its settings. */
function started() {
  underWay = true;
}

function flush() {
  appendFileSync(`${stem}.events`, pending.splice(0).join(''));
}

/** Held back until the end, as a test may have the file system mocked. */
function record(event) {
  if (event.event !== 'begin') started();
  pending.push(`${stringify({ ...event, message: event.message?.slice(0, 4000) })}\n`);
}

const test = (name, file, status, message) => record({ event: 'test', name, file, status, message });
const loadFailure = (file, message) => record({ event: 'load', file, message });

function end() {
  record({ event: 'end' });
  flush();
}

function begin(runner) {
  record({ event: 'begin' });
  flush();
  process.on('exit', (code) => {
    if (underWay || !(code || process.exitCode)) return flush();
    loadFailure(undefined, `${runner} failed before any test started.`);
    end();
  });
}

/** A runner that watches never ends, and one that stops at a red test hides the results after it. */
const UNWANTED = /^(--watch(All)?(=true)?|-b|--(bail|fail-fast)(=.*)?)$/;

/** Gives the runner more arguments and takes the unwanted ones away. Returns a function that hides the additions. */
function addArguments(...added) {
  const isBailCount = (arg, at) => /^\d+$/.test(arg) && /^(-b|--bail)$/.test(process.argv[at - 1]);
  const own = process.argv.filter((arg, at) => !UNWANTED.test(arg) && !isBailCount(arg, at));
  const at = own.includes('--') ? own.indexOf('--') : own.length;
  process.argv = [...own.slice(0, at), ...added, ...own.slice(at)];
  return () => {
    process.argv = own;
  };
}

function stopPreloading(file) {
  const rest = (process.env.NODE_OPTIONS ?? '').replaceAll(`--require ${stringify(file)}`, '').trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

/** The files to keep to, if any. */
function only() {
  const file = join(__dirname, 'only.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function describeError(error) {
  return String(error?.message || error?.stack || error);
}

module.exports = { stem, begin, started, test, loadFailure, end, addArguments, stopPreloading, only, describeError };
