import { expect, test } from 'vitest';
import { parseMessage } from '../../src/commands/parse.ts';

const parse = (text) => parseMessage(text, 'patchproof[bot]');

test.each([
  '@patchproof why is this slow?',
  'I am not sure. What do you think, @PatchProof[bot]?',
  '`double` is odd here, @patchproof.',
  '> Quoted.\n\n@patchproof is that so?',
  '@patchproof review the error handling',
  '@patchproof please explain',
  '/agent is this thread-safe?',
  '/agent use a Map here',
  '/agent please keep the old name',
  '/agent parse dates as UTC',
  '/agent help me understand the cache',
  '/agent stop using tabs',
  '/agent accept empty strings too',
  '/agent accept the old format as well',
  '/agent 这个函数为什么这么慢',
])('%j is free text for the App', (text) => {
  expect(parse(text)).toBe('addressed');
});

test.each([
  ['/agent stop', 'cancel'],
  ['/agent accept the flags', 'accept'],
  ['/agent accept because the format changed', 'accept'],
  ['/agent accept: the format changed', 'accept'],
  ['/agent accept\nThe format changed.', 'accept'],
  ['/agent stop, that is the wrong file', 'cancel'],
  ['/agent stop working on this', 'cancel'],
  ['@patchproof stop!', 'cancel'],
  ['@patchproof please stop', 'cancel'],
  ['@patchproof stop, please.', 'cancel'],
  ['/agent please stop', 'cancel'],
  ['@patchproof Review', 'review'],
  ['@patchproof aprove', 'aprove'],
  ['/agent help please', 'help'],
  ['@patchproof /agent retry', 'help'],
  ['/agent frobnicate', 'frobnicate'],
  ['/agent rerty with a smaller change', 'rerty'],
  ['/agent aprove the plan', 'aprove'],
  ['/agent fxi the first one', 'fxi'],
])('%j is the word %s', (text, command) => {
  expect(parse(text).command).toBe(command);
});

test.each([
  '> @patchproof why?',
  '- > @patchproof why?',
  '```\n@patchproof why?\n```',
  '    @patchproof why?',
  'Write `@patchproof why?` to ask.',
  'Write <code>@patchproof why?</code> to ask.',
  '<!-- @patchproof why? -->',
  '@patchproof-staging why?',
  '@patchproof/maintainers why?',
  'Mail help@patchproof.example',
  'See https://example.com/@patchproof',
])('%j says nothing to the App', (text) => {
  expect(parse(text)).toBeUndefined();
});
