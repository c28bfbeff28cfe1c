import { expect, test } from 'vitest';
import { Budget } from '../../src/agent/budget.ts';
import { adviseOptions } from '../../src/cli/option-advice.ts';

const budget = new Budget({ usd: 1, turns: 1, minutes: 1 }, {}, [], () => undefined);

test.each([
  ['usd', { budget: 1 }, 'Raise `--budget`, or'],
  ['usd', { model: 'other' }, 'Raise `budget.usd` in `.github/agent.yml`'],
  ['turns', { budget: 1 }, 'Raise `budget.turns` in `.github/agent.yml`'],
])('when the %s run out with the options %j, the advice is: %s', (limit, options, advice) => {
  expect(adviseOptions(budget.exhausted(limit).stop.next, options)).toContain(advice);
});
