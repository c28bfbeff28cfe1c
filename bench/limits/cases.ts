import { readFileSync } from 'node:fs';
import { eventToJob } from '../../src/app/events/to-job.ts';
import { parseCommand } from '../../src/commands/parse.ts';
import { ConfigError, parseConfig } from '../../src/config/repository-file.ts';
import { loadGrammars } from '../../src/ecosystems/index.ts';
import { parseJUnit } from '../../src/ecosystems/shared/junit.ts';
import { parseTap } from '../../src/ecosystems/shared/tap.ts';
import { commitMessage } from '../../src/report/commit-message.ts';
import { code, inline, logEnd } from '../../src/report/markdown.ts';
import { prose } from '../../src/report/prose.ts';
import { printable } from '../../src/report/sanitize.ts';
import { defaultLimits } from '../../src/sandbox/limits/limits.ts';
import { BoundedOutput } from '../../src/sandbox/output.ts';
import { visibleText } from '../../src/text/hidden.ts';
import { judge } from '../../src/verify/judge/judge.ts';
import type { Attempt } from '../../src/verify/states/result.ts';
import { type Files, judging, opening } from './change.ts';

await loadGrammars([{ path: 'a.js' }]);

interface Case {
  usual: number;
  unit: string;
  /** Makes an input of that size, and returns the work to be measured. */
  prepare(size: number, dir: string): (() => unknown) | Promise<() => unknown>;
}

const times = <T>(count: number, make: (at: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const lines = (count: number, make: (at: number) => string) => `${times(count, make).join('\n')}\n`;
const filled = (kilobytes: number, piece: string) => piece.repeat((kilobytes * 1024) / Buffer.byteLength(piece));

const source = (count: number, seed: number) =>
  lines(count, (at) => `export const value${at} = compute(${at % 10 ? at : seed});`);
const suite = (count: number, name: string, value = 0) =>
  lines(count, (at) => `test('${name} ${at}', () => {\n  expect(compute(${at})).toBe(${at + value});\n});`);

/** Pieces that, repeated, make a careless pattern or parser take the square of their number. */
const TANGLES = [
  '*_',
  '[',
  '![a](',
  '<a ',
  '<a "',
  '<!--',
  '`a``',
  '> ',
  '- ',
  ' ',
  '\n',
  '@',
  '#',
  'eyJ-',
  'fix:a',
  '\x1b]',
  '\x1b[1;',
  '<svg ',
  '|a',
  '&#',
  '\u200d',
  'a.',
  '](a ',
];

function throughText(text: string): void {
  for (const use of [parseCommand, visibleText, prose, inline, code, printable]) use(text);
  logEnd(text, 6000);
  commitMessage({ subject: 'Change', why: text });
}

function parsing(text: string) {
  return () => {
    try {
      parseConfig('agent.yml', Buffer.from(text));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
    }
  };
}

function attempt(count: number, name: string, status: 'passed' | 'failed'): Attempt {
  const tests = times(count, (at) => ({ name: `${name} ${at}`, file: `test/t${at >> 5}.test.js`, status }));
  const exitCode = Number(status === 'failed');
  const run = {
    state: 'head',
    name: 'test',
    kind: 'test',
    command: '',
    outcome: status,
    exitCode,
    durationMs: 0,
    logDigest: '',
  } as const;
  return {
    setup: [],
    rewrote: [],
    checks: [{ run, log: '', rewrote: [], report: { tests, loadFailures: [], complete: true } }],
  };
}

export const CASES: Record<string, Case> = {
  'Webhook payload': {
    usual: 100,
    unit: 'KB',
    prepare(size) {
      const sample = readFileSync(
        new URL('../../fixtures/webhooks/issue_comment.created.json', import.meta.url),
        'utf8',
      );
      const event = JSON.parse(sample);
      const comment = { ...event.comment, body: `${filled(size, 'A line of `text`.\n')}\n/agent retry` };
      const body = JSON.stringify({ ...event, comment, installation: { id: 1 } });
      return () => eventToJob('issue_comment', JSON.parse(body), 'app[bot]');
    },
  },
  'Configuration, valid': {
    usual: 400,
    unit: 'rules',
    prepare: (size) =>
      parsing(
        `review:\n\tinstructions:\n${lines(size, (at) => `\t- { path: src/p${at}/**, text: Mind rule ${at}. }`)}`,
      ),
  },
  'Configuration, all wrong': {
    usual: 1500,
    unit: 'keys',
    prepare: (size) => parsing(`env:\n${lines(size, (at) => `\t${at}: [a]`)}`),
  },
  'Issue or comment': {
    usual: 6,
    unit: 'KB',
    prepare: (size) => () =>
      throughText(filled(size, 'It **fails** for `a_b`, 见 [文档](https://example.com). <!-- a -->\n\n')),
  },
  'Issue or comment, tangled on purpose': {
    usual: 6,
    unit: `KB, ${TANGLES.length} kinds`,
    prepare: (size) => () => TANGLES.map((piece) => throughText(`a${filled(size, piece)}a`)),
  },
  'Changed source file': {
    usual: 5000,
    unit: 'lines',
    prepare: (size, dir) => judging(dir, [['a.js', source(size, 1)]], [['a.js', source(size, 2)]]),
  },
  'Changed file of one line': {
    usual: 80,
    unit: 'KB',
    prepare: (size, dir) => judging(dir, [['a.js', filled(size, 'a=f(1);')]], [['a.js', filled(size, 'a=f(2);')]]),
  },
  'Changed test file, every test renamed and altered': {
    usual: 500,
    unit: 'tests',
    prepare: (size, dir) => judging(dir, [['a.test.js', suite(size, 'old')]], [['a.test.js', suite(size, 'new', 1)]]),
  },
  Diff: {
    usual: 300,
    unit: 'files',
    prepare(size, dir) {
      const tree = (seed: number): Files =>
        times(size, (at) =>
          at % 3
            ? [`src/p${at >> 4}/f${at}.js`, source(100, seed + at)]
            : [`test/f${at}.test.js`, suite(9 + seed, `f${at}`, seed)],
        );
      return judging(dir, tree(1), tree(2));
    },
  },
  Log: {
    usual: 2048,
    unit: 'KB',
    prepare: (size) => () => {
      const [output, chunk] = [
        new BoundedOutput(defaultLimits().outputBytes),
        Buffer.from(filled(64, '\x1b[32mok\x1b[0m 测试 passes\n')),
      ];
      for (let written = 0; written < size; written += 64) output.add(chunk);
      logEnd(output.text(), 6000);
    },
  },
  'Test report, as JUnit and as TAP': {
    usual: 5000,
    unit: 'tests',
    prepare(size) {
      const xml = `<testsuite>${lines(size, (at) => `<testcase classname="a" name="t${at}"/>`)}</testsuite>`;
      const tap = `1..${size}\n${lines(size, (at) => `ok ${at + 1} - t${at}`)}`;
      return () => [parseJUnit(xml, (file) => file), parseTap(tap)];
    },
  },
  'Test results, every test renamed and fixed': {
    usual: 5000,
    unit: 'tests',
    prepare(size) {
      const [base, before, head] = [
        attempt(size, 'old', 'passed'),
        attempt(size, 'new', 'failed'),
        attempt(size, 'new', 'passed'),
      ];
      const checks = [{ name: 'test', kind: 'test', required: false, cwd: '', command: 'node --test' } as const];
      const files = times(size >> 5, (at) => ({
        ...({ status: 'modified', type: 'text' } as const),
        path: `test/t${at}.test.js`,
        before: suite(32, 'old'),
        after: suite(32, 'new'),
      }));
      return () =>
        judge({ checks, files, base: [base], head: [head], before: [before, before], proof: head, guard: [base] });
    },
  },
  Repository: {
    usual: 5000,
    unit: 'files',
    prepare(size, dir) {
      const manifest = (name: string, more = {}) => JSON.stringify({ name, scripts: { test: 'node --test' }, ...more });
      const files: Files = times(size, (at) =>
        at % 50
          ? [`packages/p${Math.floor(at / 50)}/f${at}.js`, `${at};\n`]
          : [`packages/p${at / 50}/package.json`, manifest(`p${at}`)],
      );
      const root = manifest('root', { workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } });
      return opening(dir, [['package.json', root], ...files]);
    },
  },
};
