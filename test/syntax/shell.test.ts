import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSimple, simpleCommands, splitChain, unquote } from '../../src/syntax/shell.ts';

test.each([
  ['A=1 jest "a b" \'c\'d\\ e', ['A=1|jest|a b|cd e']],
  ['a && b > log --bail 2>&1 | c', ['a', 'b|--bail', 'c']],
  ['a # && jest', ['a']],
  ['cat <<END\njest\nEND\nb', ['cat', 'b']],
  ['if a; then b; fi', ['a', 'b']],
  ['for f in a b; do jest $f; done', ['for', 'jest|$f']],
  ['export A="b c"; d \\\n e', ['export|A=b c', 'd|e']],
])('the commands of %j are %j', (script, commands) => {
  expect(simpleCommands(script).map((words) => words.map(({ text }) => text).join('|'))).toEqual(commands);
});

test.each([
  ['A=1 jest "a | b" src/{a,b} $B', true],
  ['export A=1', true],
  ['a | b', false],
  ['a > b', false],
  ['a;', false],
  ['a &', false],
  ['a\n', false],
  ['a $(b)', false],
  ['a # b', false],
  ['a "b', false],
])('%j is simple: %s', (command, simple) => expect(isSimple(command)).toBe(simple));

test('quotes inside a substitution inside quotes do not end them', () => {
  expect(splitChain('a "$(b "x && y")" && c')).toEqual(['a "$(b "x && y")"', 'c']);
});

test('no script makes the reader throw, and a chain loses none of its text', () => {
  const pieces = fc.constantFrom(...'\'"`\\$(){}[]<>|&;#!=*\n aé', '&&', '<<A', 'for ', 'case ', '${', ' 2>');
  return fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      const script = parts.join('');
      for (const { raw, start } of simpleCommands(script).flat()) expect(script.startsWith(raw, start)).toBe(true);
      expect(unquote(script).length).toBeLessThanOrEqual(script.length);
      expect(splitChain(script).join('&&').replace(/\s/g, '')).toBe(script.replace(/\s/g, ''));
    }),
    { seed: 3, numRuns: 500 },
  );
});
