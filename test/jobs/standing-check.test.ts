import { expect, test } from 'vitest';
import { isDecidedElsewhere, writesToFinish, writesToStart } from '../../src/jobs/publish/standing-check.ts';

const result = (conclusion) => ({ conclusion, title: `${conclusion} title`, summary: 'Summary.' });

/** `history` is oldest first. `*` marks the writing run's own check run, and `running` one in progress. */
function factsFrom(history, more = {}) {
  const posted = (history.match(/\S+/g) ?? []).map((word, index) => {
    const conclusion = word.replace('*', '');
    const shown = conclusion === 'running' ? { conclusion: null, title: '', summary: '' } : result(conclusion);
    return { id: index + 1, runId: word.endsWith('*') ? 'own' : `run ${index}`, ...shown };
  });
  return { posted: posted.reverse(), runId: 'own', newestIsForeign: false, retargeted: false, ...more };
}

/** The conclusions on the commit, oldest first, once the run has written. */
function after(facts, wanted, basis) {
  const shown = facts.posted.map(({ conclusion }) => conclusion ?? 'running').reverse();
  for (const { id, result: written } of writesToFinish(facts, result(wanted), basis))
    shown[id ? id - 1 : shown.length] = written.conclusion;
  return shown.join(' ');
}

const [foreign, retargeted] = [{ newestIsForeign: true }, { retargeted: true }];
const knowing = { ownFailure: result('failure') };

test.each(
  [
    ['a first verdict', 'running*', 'success', 'verdict', 'success'],
    ['a new verdict lifts a failure', 'failure running*', 'success', 'verdict', 'failure success'],
    ['so does a flagged one', 'failure running*', 'neutral', 'verdict', 'failure neutral'],
    ['an error in a later run', 'failure running*', 'neutral', 'attempt', 'failure failure'],
    ['an error before it began', 'failure', 'action_required', 'attempt', 'failure'],
    ['a later run is cancelled', 'failure running*', 'cancelled', 'cancel', 'failure failure'],
    ['a later run is superseded', 'failure running*', 'cancelled', 'skip', 'failure failure'],
    ['a run that never ended lies between', 'failure running', 'neutral', 'attempt', 'failure running failure'],
    ['an error after its own failure', 'failure*', 'neutral', 'attempt', 'failure'],
    ['an error before it could post its failure', 'running*', 'neutral', 'attempt', 'failure', knowing],
    ['a cancel before it could', 'success running*', 'cancelled', 'cancel', 'success failure', knowing],
    ['a lifted failure stays lifted', 'failure success running*', 'neutral', 'attempt', 'failure success neutral'],
    ['a failure that ends after a newer check', 'running* neutral', 'failure', 'verdict', 'failure neutral failure'],
    ['an error is never green', 'success*', 'neutral', 'attempt', 'neutral'],
    ['a draft on a new commit', '', 'neutral', 'skip', 'neutral'],
    ['a draft on a failed commit', 'failure', 'neutral', 'skip', 'failure', foreign],
    ['a draft on a passed commit', 'success', 'neutral', 'skip', 'success'],
    ['a draft while another is checked', 'running', 'neutral', 'skip', 'running', foreign],
    ['a pass lapses with its base', 'success', 'neutral', 'skip', 'success neutral', retargeted],
    ["but not another pull request's", 'success', 'neutral', 'skip', 'success', { ...foreign, ...retargeted }],
    ['and a failure does not', 'failure', 'neutral', 'skip', 'failure', retargeted],
    ['skipped hides no call for action', 'action_required cancelled', 'skipped', 'skip', 'action_required cancelled'],
    ['skipped may follow neutral', 'neutral', 'skipped', 'skip', 'neutral skipped'],
    ['a cancel before it began changes nothing', 'neutral', 'cancelled', 'cancel', 'neutral'],
    ['none is left in progress', 'running* success', 'cancelled', 'cancel', 'cancelled success'],
  ].map(([name, history, wanted, basis, expected, more]) => ({ name, history, wanted, basis, expected, more })),
)('$name: $history + $wanted', ({ history, wanted, basis, expected, more }) => {
  expect(after(factsFrom(history, more), wanted, basis)).toBe(expected);
});

test('a failure that is carried on keeps its title and evidence, and does not grow', () => {
  const carry = (facts) => writesToFinish(facts, result('neutral'), 'attempt')[0].result;
  const facts = factsFrom('failure running*');
  const once = carry(facts);
  expect(once).toMatchObject({ title: 'failure title', summary: expect.stringMatching(/no verdict[\s\S]*Summary\.$/) });
  Object.assign(facts.posted[1], once);
  expect(carry(facts)).toEqual(once);
});

test('a run that carries on makes no second check run, and does not take its own failure for a reason to stop', () => {
  expect(writesToStart(factsFrom('failure'))).toHaveLength(1);
  expect(writesToStart(factsFrom('failure*'))).toEqual([]);
  expect(['failure', 'failure*'].map((history) => isDecidedElsewhere(factsFrom(history)))).toEqual([true, false]);
});
