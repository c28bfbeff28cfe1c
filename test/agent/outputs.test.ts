import { expect, test } from 'vitest';
import { bash, create, search, together, view } from '../../testkit/model/replies.ts';
import { writeFiles } from '../support/git-repo.ts';
import { submitReview } from '../support/scripts.ts';
import { talk } from './talk.ts';

const done = submitReview();
const nameIn = ({ latest }) => /output:\w+/.exec(latest)[0];

test('long output is shown cut, and what was cut can be viewed and searched but not changed', async () => {
  const { scripted, ask } = await talk([
    bash('count'),
    (request) => {
      const [name, line] = [nameIn(request), Number(/from line (\d+)/.exec(request.latest)[1])];
      return together(view(name, [line, line + 1]), search('^line 25000$', name), create(name, ''), view('output:0'));
    },
    done,
  ]);
  await ask();
  const [, cut, read] = scripted.requests;
  expect(cut.latest.length).toBeLessThan(40_300);
  const [head, tail] = cut.latest.split(/\n\[….*…\]\n/).map((part) => part.split('\n'));
  expect([head[0], tail.at(-1)]).toEqual(['line 1', 'line 50000']);
  const line = head.length;
  expect(read.results).toEqual([
    { text: `${line}\tline ${line}\n${line + 1}\tline ${line + 1}`, isError: false },
    { text: '25000:line 25000', isError: false },
    { text: expect.stringContaining('can only be read'), isError: true },
    { text: expect.stringContaining('There is no output:0'), isError: true },
  ]);
});

test('any part of a 5 MB file of one line can be read, with no shell', async () => {
  const { scripted, ask, dir } = await talk([
    view('big.json'),
    view('big.json', [1, 1]),
    (request) => view(nameIn(request), [2501, 2502]),
    done,
  ]);
  writeFiles(dir, { 'big.json': `${'x'.repeat(2.5e6)}NEEDLE${'x'.repeat(2.5e6)}` });
  await ask();
  const [, first, second, third] = scripted.requests.map(({ latest }) => latest);
  expect(first).toMatch(/more characters: view_range \[1, 1\]\]$/);
  expect(second.length).toBeLessThan(40_300);
  expect(third).toMatch(/^2501\txxNEEDLEx{992}\n2502\tx{1000}$/);
});

test('a turn of many long results is capped as a whole', async () => {
  const { scripted, ask } = await talk([together(...Array(30).fill(bash('print 39000'))), done]);
  await ask();
  expect(scripted.requests[1].results).toHaveLength(30);
  expect(scripted.requests[1].latest.length).toBeLessThan(150_000);
});
