import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { findPicture, savePicture } from '../../src/store/pictures.ts';
import { clearOld } from '../../src/store/retention.ts';
import { samplePng } from '../../testkit/png.ts';
import { makeEvidence, makeJob, OPERATOR, startBoard, words } from './board.ts';

const HOSTILE = '"><script>alert(1)</script>';
const PNG = samplePng();

async function addRunWithPictures(board) {
  const run = await board.addRun();
  const screens = ['base', 'head'].map((state) => ({ page: HOSTILE, state, file: 'x.png', digest: `sha256:${state}` }));
  for (const { digest } of screens) await savePicture(run.journal, digest, PNG);
  const steps = [{ action: 'picture', caption: HOSTILE }];
  await run.journal.step('verify', z.any(), async () => makeEvidence('text', { screens }));
  // The page orders steps by their time, which is kept to the millisecond.
  await sleep(5);
  await run.journal.step('shown', z.any(), async () => ({ steps, pictures: [{ step: 0, head: 'sha256:head' }] }));
  await board.runs.end(run.id, { ending: 'done', reason: 'It ended.' });
  return run;
}

const sources = (page) =>
  [...page.matchAll(/<img src="(\/dashboard\/runs.*?)"/g)].map(([, url]) => url.replaceAll('&#38;', '&'));

test("a run's page shows its pictures to the operator and to its link, and to nobody else", async () => {
  const board = await startBoard();
  const [run, other] = [await addRunWithPictures(board), await board.addRun(makeJob({ number: 2 }))];
  const { text } = await board.get(run.path);
  expect(words(text)).toMatch(/Pages that look different.*Before After.*Demonstration.*do not get this far/);
  expect(text).not.toContain('<script>alert');
  expect(text).not.toContain('Other output');
  expect(sources(text)).toHaveLength(3);

  const [address] = sources(text);
  const [linked] = sources((await board.get(board.linkTo(run), {})).text);
  for (const [path, headers] of [
    [address, OPERATOR],
    [linked, {}],
  ]) {
    const response = await fetch(board.url + path, { headers });
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'image/png',
      'cache-control': 'no-store',
    });
    expect(Buffer.from(await response.arrayBuffer())).toEqual(PNG);
  }
  const otherKey = new URL(board.linkTo(other), board.url).search.slice(1);
  const refused = [await board.get(address, {}), await board.get(`${address}&${otherKey}`, {})];
  const missing = [await board.get(address.replace(run.id, other.id)), await board.get(`${address}%00`)];
  expect([...refused, ...missing].map(({ status }) => status)).toEqual([401, 401, 404, 404]);
});

test("pictures are found by their own repository's runs alone, and go when the logs do", async () => {
  const board = await startBoard();
  const run = await addRunWithPictures(board);
  const later = await board.addRun();
  const foreign = await board.addRun(makeJob({ repository: { id: 8, owner: 'example', name: 'other' } }));
  expect(await findPicture(later.journal, 'sha256:head')).toEqual({ runId: run.id, png: PNG });
  expect(await findPicture(foreign.journal, 'sha256:head')).toBeUndefined();

  await clearOld(board.db, -1, new AbortController().signal);
  const { text } = await board.get(run.path);
  expect([sources(text), await findPicture(later.journal, 'sha256:head')]).toEqual([[], undefined]);
  expect(words(text)).toContain("It was deleted with this run's logs.");
});
