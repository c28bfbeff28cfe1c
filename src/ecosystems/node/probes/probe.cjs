// What the probes of all JavaScript runners share.
const { appendFileSync, existsSync, readFileSync } = require('node:fs');
const { basename, extname, join, resolve } = require('node:path');

// Tests that share the runner's process may replace these.
const { stringify } = JSON;
const stem = join(__dirname, 'results', `${Date.now()}-${process.pid}`);

const { uptime } = process;

const read = (name) => (existsSync(join(__dirname, name)) ? readFileSync(join(__dirname, name), 'utf8') : undefined);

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

/** Of a `stack`, only the frames in the test's own file are kept. */
function test(name, file, status, message, stack) {
  const isOwn = (frame) => /^\s*at /.test(frame) && frame.includes(basename(file));
  const trace = file && typeof stack === 'string' ? stack.split('\n').filter(isOwn).join('\n') : undefined;
  record({ event: 'test', name, file, status, message, trace });
}

const loadFailure = (file, message) => record({ event: 'load', file, message });

const lingered = () => record({ event: 'lingered' });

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
const only = read('only')?.split('\n').filter(Boolean);

/** The tests in them to keep to, if any. */
const names = read('names')?.split('\n').filter(Boolean);

/** An option that keeps a runner to those tests, unless `own`, a filter of the command's, is among the arguments. */
function nameFilter(option, own, args = process.argv) {
  if (!names || args.some((arg) => own.test(arg))) return [];
  const titles = names.map((name) => name.replace(/.* > /, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return [`${option}=(?:${titles.join('|')})$`];
}

const sampleSeconds = Number(read('sample') ?? 0);
let firstPassed;

/** Called for a test that passed. Says whether those that have yet to start are only to be listed. */
function endsSample() {
  firstPassed ??= uptime();
  return sampleSeconds > 0 && uptime() - firstPassed > sampleSeconds;
}

/** Whether a test file is to run. One that was compiled from a wanted file has its name, with another extension. */
function isWanted(file) {
  const stemIn = (path) => basename(path, extname(path));
  const isCompiled = (path) => extname(path) !== extname(file) && stemIn(path) === stemIn(file);
  return only?.some((path) => path === resolve(file) || isCompiled(path)) ?? true;
}

function describeError(error) {
  return String(error?.message || error?.stack || error);
}

module.exports = {
  stem,
  begin,
  started,
  test,
  loadFailure,
  lingered,
  end,
  addArguments,
  stopPreloading,
  only,
  isWanted,
  names,
  nameFilter,
  sampleSeconds,
  endsSample,
  describeError,
};
