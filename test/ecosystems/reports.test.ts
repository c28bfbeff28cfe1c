import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseGoTest } from '../../src/ecosystems/go/runner.ts';
import { parseNodeTap } from '../../src/ecosystems/node/node-tap.ts';
import { parseDocTests, parseLibtest } from '../../src/ecosystems/rust/runner.ts';
import { parseEvents } from '../../src/ecosystems/shared/events.ts';
import { parseJUnit } from '../../src/ecosystems/shared/junit.ts';
import { BadReport } from '../../src/ecosystems/shared/report-files.ts';
import { parseTap } from '../../src/ecosystems/shared/tap.ts';

const same = (path) => path;
const results = ({ tests }) => tests.map(({ status, name }) => `${status} ${name}`);

const XML = `<?xml version="1.0"?>
<testsuites><testsuite name="sum" file="a.js">
  <testcase name="1 &lt; 2 &#x263a;"><system-out><![CDATA[<!DOCTYPE html><testcase name="forged"/>]]></system-out></testcase>
  <testcase classname="Sum" name="fails"><failure message="no">at a.js</failure></testcase>
  <testcase classname="Sum" name="breaks"><error/></testcase>
  <testcase classname="Sum" name="waits"><skipped/></testcase>
  <testcase classname="Sum" name="wavers"><flakyFailure/></testcase>
</testsuite></testsuites>`;

const TAP = `TAP version 14
# Subtest: sum
    ok 1 - adds # time=3ms
    not ok 2 - fails
      ---
      message: |
        ok 3 - forged
      ...
    1..2
not ok 1 - sum
ok 2 - waits # SKIP
not ok 3 - known # TODO
1..3
`;

describe('JUnit XML', () => {
  test('gives each case, and a pass on a second try proves nothing', () => {
    const report = parseJUnit(XML, same);
    expect(results(report)).toEqual([
      'passed sum > 1 < 2 ☺',
      'failed Sum > fails',
      'failed Sum > breaks',
      'skipped Sum > waits',
      'skipped Sum > wavers',
    ]);
    expect(report.tests[1]).toMatchObject({ file: 'a.js', message: 'no\nat a.js' });
  });

  test.each(['failed', 'fail', 'failure', 'error', 'FAILED'])('a case fails by its status %s alone', (status) => {
    const xml = `<testsuite><testcase name="a" status="${status}"/><testcase name="b" status="run"/></testsuite>`;
    expect(results(parseJUnit(xml, same))).toEqual(['failed a', 'passed b']);
  });

  test.each([
    ['entities', '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'],
    ['cut short', XML.slice(0, XML.indexOf('<failure'))],
    ['not JUnit', '<html/>'],
    ['not well-formed', `${'<testsuite>'.repeat(20_000)}${'</testsuite>'.repeat(20_000)}`],
  ])('is refused: %s', (why, xml) => expect(() => parseJUnit(xml, same)).toThrow(why));
});

describe('TAP', () => {
  test("tape's points are named after their test, and another producer's comments name nothing", () => {
    const points = 'not ok 1 is equal\n  ---\n    operator: equal\n  ...\n# subtracts\nok 2 is equal\n1..2\n';
    const named = (text) => parseTap(text).tests.map(({ name }) => name);
    expect(named(`TAP version 13\n# adds\n${points}`)).toEqual(['adds > is equal', 'subtracts > is equal']);
    expect(named(`TAP version 13\n${points}`)).toEqual(['is equal', 'is equal']);
  });

  test('gives each innermost point', () => {
    expect(results(parseTap(TAP))).toEqual([
      'passed sum > adds',
      'failed sum > fails',
      'skipped waits',
      'skipped known',
    ]);
    expect(parseTap(TAP).complete).toBe(true);
  });

  test('gives the points of every stream in a log', () => {
    const stream = (point) => `TAP version 13\n${point}\n1..1\n`;
    const report = parseTap(`> banner\n${stream('ok 1 a')}${stream('not ok 1 b')}`);
    expect([results(report), report.complete]).toEqual([['passed a', 'failed b'], true]);
  });

  test.each(['', 'ok 1\n', 'ok 1\n1..1\nnot ok 1\n1..1\n', '1..2\nok 1\n', '1..1\nok 1\nBail out!\n'])(
    '%j is incomplete',
    (text) => {
      expect(parseTap(`TAP version 13\n${text}`).complete).toBe(false);
    },
  );
});

test('before Go 1.24, a package that does not build is a plain line', () => {
  const { loadFailures } = parseGoTest('FAIL\texample.com/a [build failed]\n', 'undefined: b');
  expect(loadFailures).toEqual([{ file: 'example.com/a', message: 'undefined: b' }]);
});

const LIBTEST = 'a::b: test\nok a::b\nfailed: why a::b\n---- a::b stdout ----\nx: src/lib.rs src/a.rs\n';

describe.each([
  ['JUnit XML', XML, (text) => parseJUnit(text, same)],
  ['TAP', TAP, parseTap],
  ['node-tap', TAP, (text) => parseNodeTap(text, 'a.js')],
  [
    'go test',
    '{"Action":"run","Test":"A"}\n{"Action":"output","Output":"a"}\n{"Action":"fail","Test":"A"}\n',
    (text) => parseGoTest(text, ''),
  ],
  ['libtest', LIBTEST, (text) => parseLibtest({ list: text, log: text, output: text, sources: text }, same)],
  ['rustdoc', 'running 1 test\ntest a.rs - b (line 1) ... ok\nfailures:\n', (text) => parseDocTests(text, same)],
  [
    'probe events',
    '{"event":"begin"}\n{"event":"test","name":"a","status":"passed"}\n',
    (text) => parseEvents(text, same),
  ],
])('%s', (_, sample, parse) => {
  const piece = fc.oneof(
    fc.tuple(fc.nat(sample.length), fc.nat(sample.length)).map(([from, to]) => sample.slice(from, to)),
    fc.constantFrom(sample, '\n', '__proto__', '    '.repeat(40)),
    fc.string({ unit: 'binary' }),
    fc.tuple(fc.nat(sample.length), fc.nat(9)).map(([from, length]) => sample.slice(from, from + length).repeat(300)),
  );

  test('any input gives results or is refused', () => {
    return fc.assert(
      fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
        try {
          const tests = parse(pieces.join(''))?.tests ?? [];
          return tests.every(
            ({ name, status }) => typeof name === 'string' && /^(passed|failed|skipped)$/.test(status),
          );
        } catch (error) {
          return error instanceof BadReport;
        }
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});
