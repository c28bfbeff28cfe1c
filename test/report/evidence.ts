/** Evidence with one proving test. */
export const evidenceWith = (verdict, changes = {}) => ({
  verdict,
  reasons: [],
  base: { commit: 'b'.repeat(40), tree: 'c' },
  head: { commit: 'a'.repeat(40), tree: 'd' },
  changes: [{ path: 'a.js', status: 'modified', added: 9, removed: 1 }],
  runs: [{ state: 'head', name: 'test', kind: 'test', command: 'test', outcome: 'passed', exitCode: 0, durationMs: 1 }],
  tests: {
    fixed: [{ name: 'doubles -2', check: 'test', before: 'assertion' }],
    broken: [],
    alreadyFailing: [],
    flaky: [],
    noLongerRun: [],
  },
  flags: [],
  notes: [],
  criteria: [],
  notVerified: [],
  toolchains: [],
  ...changes,
});

export const UNRUN = {
  lines: { changed: 9, ran: 6 },
  unrun: [
    { path: 'a.js', start: 3, end: 3 },
    { path: 'a.js', start: 11, end: 12 },
  ],
  unrunFunctions: [{ path: 'a.js', name: 'half', start: 10, end: 13 }],
  unmeasured: [],
};

export const MUTATIONS = {
  mutants: { tried: 4, survivors: [{ path: 'a.js', line: 2, original: 'return n > 0', mutated: 'return n >= 0' }] },
  hunks: { tried: 2, survivors: [{ path: 'a.js', start: 6, end: 6, diff: '+log(n)' }] },
};

export const examined = (status, message = undefined) => ({
  tests: [{ name: 'doubles -7', file: 'exam.test.js', status, message }],
  failing: status === 'failed' ? [{ path: 'exam.test.js', content: 'equal(double(-7), -14)', output: 'not ok' }] : [],
  limitations: [],
  cost: { usd: 0.2, turns: 3 },
});
