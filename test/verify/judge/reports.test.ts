import { expect, test } from 'vitest';
import { judged, printed } from './observations.ts';

test.each([
  [0, { report: 'build/*.xml' }, 'It is unusable. Make the command write it, or correct its "report"'],
  [1, { report: 'build/*.xml' }, 'It is unusable. Make the command write it, or correct its "report"'],
  [0, {}, 'It is unusable. Give it a "report"'],
  [1, {}, 'or give it a "report"'],
])('a suite that exits with %i and has %j is told what to do about its report', (exitCode, check, remedy) => {
  const side = printed('', exitCode, 'test');
  side.checks[0].problem = 'It is unusable.';
  expect(judged({ base: side, head: side, check }).gaps).toEqual([expect.stringContaining(remedy)]);
});
