// Loaded into every Node process of a test command. It acts only in the process of a test runner or a coverage tool.
const { readFileSync, realpathSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

const PROGRAMS = [
  ['vitest', /\/vitest\/(vitest\.mjs|dist\/cli(-wrapper)?\.m?js)$/],
  ['jest', /\/(jest(-cli)?\/bin\/jest\.[cm]?js|react-scripts\/scripts\/test\.js)$/],
  ['mocha', /\/mocha\/bin\/_?mocha(\.[cm]?js)?$/],
  ['ava', /\/ava\/(entrypoints\/)?cli\.m?js$/],
  ['tap', /\/(tap\/(bin\/run\.js|dist\/esm\/run\.mjs)|@tapjs\/run\/dist\/esm\/index\.js)$/],
];
const COVERAGE_TOOL = /\/(nyc|c8)\/bin\/\1\.js$/;
const RUNS_NO_TEST = /^(--(version|help|listTests|showConfig|clearCache|init)|-[hV])$/;

function detect() {
  try {
    // Deno loads this file too, and throws here without `--allow-env`.
    if (process.env.PATCHPROOF_RUNNER || process.env.NODE_TEST_CONTEXT) return undefined;
    if (process.execArgv.includes('--test')) return { runner: 'node-test' };
    const main = realpathSync(require.resolve(process.argv[1]));
    const runner = PROGRAMS.find(([, path]) => path.test(main))?.[0];
    if (runner) return process.argv.some((arg) => RUNS_NO_TEST.test(arg)) ? undefined : { runner, main };
    const tool = COVERAGE_TOOL.exec(main)?.[1];
    if (tool) return { tool, main };
    if (main.includes('/node_modules/')) return undefined;
    const imports = /^.*(require\(|from )['"]node:test['"]/m.exec(readFileSync(main, 'utf8'))?.[0];
    // A script that imports `run` is a runner of its own, with its own reporters.
    return imports && !/\brun\b/.test(imports) ? { runner: 'node-test' } : undefined;
  } catch {
    return undefined;
  }
}

const found = isMainThread && detect();
if (found?.tool) {
  require('./coverage.cjs').attach(found.tool, found.main);
} else if (found) {
  // Whatever the tests start from here on is theirs, even another runner.
  process.env.PATCHPROOF_RUNNER = found.runner;
  require('./probe.cjs').stopPreloading(__filename);
  require(`./${found.runner}.cjs`).attach(found.main);
}
