// Node reads its reporters before any script runs, so the process is started again with one more.
const { spawnSync } = require('node:child_process');
const { readdirSync, statSync } = require('node:fs');
const { basename, dirname, join, relative, resolve } = require('node:path');
const probe = require('./probe.cjs');

module.exports = async function* reporter(events) {
  probe.started();
  const names = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    if (type === 'test:stderr')
      printed.set(resolve(data.file), `${printed.get(resolve(data.file)) ?? ''}${data.message}`.slice(0, 4000));
    if (type === 'test:start') names.splice(data.nesting, names.length, data.name);
    if (type === 'test:pass' || type === 'test:fail') note(type === 'test:pass', data, names, printed);
  }
  const unfinished = readdirSync(dirname(probe.stem)).some((name) => name.startsWith(`running-${process.pid}-`));
  if (!unfinished) probe.end();
  yield '';
};

function note(passed, { name, nesting, file: location, skip, todo, expectFailure, details }, names, printed) {
  const file = location?.startsWith('file:') ? decodeURIComponent(new URL(location).pathname) : location;
  const { error } = details;
  const message = error && probe.describeError(error.cause ?? error);
  const isFile = nesting === 0 && file !== undefined && basename(name) === basename(file) && resolve(name) === file;
  if (isFile || details.type === 'suite') {
    if (!passed && !todo && error.failureType !== 'subtestsFailed')
      probe.loadFailure(file, (isFile && printed.get(file)) || message);
    return;
  }
  const proves = skip === undefined && todo === undefined && !(passed && expectFailure);
  probe.test(
    [...names.slice(0, nesting), name].join(' > '),
    file,
    !proves ? 'skipped' : passed ? 'passed' : 'failed',
    message,
    error?.cause?.stack,
  );
}

/** The paths that every version of Node runs when it is given none, if they hold nothing that it would read as a pattern. */
const FOUND_BY_DEFAULT = /^(\w[\w.-]*\/)*(test\/(\w[\w.-]*\/)*\w[\w.-]*|\w[\w.-]*[._-]test)\.[cm]?js$/;

const isFile = (path) => statSync(path, { throwIfNoEntry: false })?.isFile();

/** Names only the wanted files, where that cannot widen the command. Otherwise the others end as soon as they start. */
function narrowed(flags, args) {
  if (!flags.includes('--test') || flags.some((flag) => flag.startsWith('--test-shard'))) return args;
  if (args.length > 0) return args.every(isFile) && args.some(probe.isWanted) ? args.filter(probe.isWanted) : args;
  const wanted = (probe.only ?? []).map((path) => relative('.', path));
  return wanted.every((path) => FOUND_BY_DEFAULT.test(path) && isFile(path)) ? wanted : args;
}

module.exports.attach = () => {
  // Part of a suite would miss a coverage threshold.
  const isThreshold = (flag) => probe.only && /^--test-coverage-(lines|branches|functions)(=|$)/.test(flag);
  const flags = process.execArgv
    .filter((flag, at, all) => !isThreshold(flag) && !(isThreshold(all[at - 1]) && !flag.startsWith('-')))
    .filter((flag) => flag !== '--watch');
  const given = [...flags, ...(process.env.NODE_OPTIONS ?? '').split(' ')];
  const count = (name) => given.filter((flag) => flag === name || flag.startsWith(`${name}=`)).length;
  const added = [
    ...(count('--test-reporter') === 0 ? ['--test-reporter=spec'] : []),
    ...(count('--test-reporter-destination') === 0 ? ['--test-reporter-destination=stdout'] : []),
    ...probe.nameFilter('--test-name-pattern', /^--test-name-pattern/, given),
    `--test-reporter=${__filename}`,
    '--test-reporter-destination=stdout',
  ];
  const watcher = `--require ${JSON.stringify(join(__dirname, 'node-test-process.cjs'))}`;
  const { status } = spawnSync(
    process.execPath,
    [...flags.filter((flag) => flag !== '--'), ...added, ...narrowed(flags, process.argv.slice(1))],
    {
      stdio: 'inherit',
      env: { ...process.env, NODE_OPTIONS: `${watcher} ${process.env.NODE_OPTIONS ?? ''}` },
    },
  );
  process.exit(status ?? 1);
};
