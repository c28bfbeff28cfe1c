import { expect, test } from 'vitest';
import { MAX_IMAGE_BYTES, readImage, withinImageLimits } from '../../src/agent/images.ts';
import { Pictures } from '../../src/agent/pictures.ts';
import { readMessage } from '../../src/dashboard/message.ts';
import { isAttachment } from '../../src/github/attachments.ts';
import { labelledText } from '../../src/text/images.ts';
import { samplePng } from '../../testkit/png.ts';

test.each([
  ['an SVG', Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>'), 'not a PNG'],
  ['a sign-in page', Buffer.from('<!DOCTYPE html><title>Sign in</title>'), 'not a PNG'],
  ['an empty file', Buffer.alloc(0), 'not a PNG'],
  ['too many bytes', Buffer.concat([samplePng(), Buffer.alloc(MAX_IMAGE_BYTES)]), 'larger than 3.75 MB'],
  ['too many pixels', samplePng(2, 8001), '2 by 8001 pixels'],
  ['no pixels', samplePng(0, 0), 'damaged'],
])('%s is not sent', async (_, bytes, problem) => {
  expect(await readImage(bytes)).toEqual({ problem: expect.stringContaining(problem) });
});

test.each([
  ['https://github.com', 'https://github.com/user-attachments/assets/a-1', true],
  ['https://github.com', 'https://github.com/acme/app/assets/12/a-1', true],
  ['https://github.com', 'https://user-images.githubusercontent.com/1/2-a.png', true],
  ['https://github.com', 'https://private-user-images.githubusercontent.com/1/2-a.png?jwt=x', true],
  ['https://git.test', 'https://git.test/storage/user/3/files/a-1', true],
  ['https://git.test', 'https://media.git.test/user/3/files/a-1', true],
  ['https://git.test', 'https://user-images.githubusercontent.com/1/2-a.png', false],
  ['https://git.test', 'http://git.test/user-attachments/assets/a-1', false],
  ['https://git.test', 'https://git.test:8443/user-attachments/assets/a-1', false],
  ['https://git.test', 'https://git.test.other.test/user-attachments/assets/a-1', false],
  ['https://git.test', 'https://git.test/user-attachments/assets/../../api/v3/user', false],
  ['https://git.test', 'https://git.test/other/private/raw/main/a.png', false],
])('on %s, whether %s is an upload: %s', (site, url, expected) => {
  expect(isAttachment(new URL(url), new URL(site))).toBe(expected);
});

test('only known pictures that a prompt shows are fetched, once each and ten at most', async () => {
  const [fetched, unread] = [[], []];
  const pictures = new Pictures({
    readPicture: async (url) => fetched.push(url) && samplePng(),
    sayUnread: async (what) => void unread.push(what),
  });
  const text = Array.from({ length: 11 }, (_, index) => `![](p${index})`).join(' ');
  pictures.add([text, '![](unshown)']);
  const prompt = labelledText(`${text} ![](unknown)`);
  const [blocks, again] = await Promise.all([pictures.blocksFor(prompt), pictures.blocksFor(prompt)]);
  expect(again).toEqual(blocks);
  expect(blocks.filter(({ type }) => type === 'image')).toHaveLength(10);
  expect(blocks.at(-1).text).toContain('could not be read: a run reads 10 pictures at most');
  expect([fetched.length, unread]).toEqual([10, ['p10']]);
});

test('a request keeps its first 20 images, so that it starts as the one before it did', async () => {
  const { image } = await readImage(samplePng());
  const result = { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: [image] }] };
  const sent = withinImageLimits(Array(22).fill(result), false);
  expect(sent.slice(0, 20)).toEqual(Array(20).fill(result));
  expect(sent.slice(20).map(({ content }) => content[0].content[0].type)).toEqual(['text', 'text']);
});

test('the dashboard shows a few words for an image', async () => {
  const { image } = await readImage(samplePng());
  const { blocks } = readMessage(JSON.stringify({ round: 1, role: 'user', content: [image] }));
  expect(blocks).toEqual([{ type: 'text', text: '[image/png, 1 kB]' }]);
});
