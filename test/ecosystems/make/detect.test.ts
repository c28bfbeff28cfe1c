import { expect, test } from 'vitest';
import { detected } from '../detected.ts';

test('`check` runs too, since `test` may only build the program that it starts', async () => {
  const { listed } = await detected({ Makefile: 'test: test.c\n\tcc -o test test.c\ncheck: test\n\t./test\n' });
  expect(listed).toEqual(['test: make test', 'other: make check']);
});
