import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { BoundedOutput } from '../../src/sandbox/output.ts';

test('keeps everything up to the limit and both ends past it, however the stream is cut', () => {
  const property = fc.property(
    fc.array(fc.string({ maxLength: 40 })),
    fc.integer({ min: 1, max: 30 }),
    (parts, half) => {
      const output = new BoundedOutput(2 * half);
      for (const part of parts) output.add(Buffer.from(part));
      const whole = parts.join('');
      const omitted = whole.length - 2 * half;
      const ends = `${whole.slice(0, half)}\n[${omitted} bytes of output omitted]\n${whole.slice(-half)}`;
      expect([output.text(), output.truncated]).toEqual(omitted > 0 ? [ends, true] : [whole, false]);
    },
  );
  return fc.assert(property, { seed: 1 });
});

test('a character split between chunks survives', () => {
  const output = new BoundedOutput(4);
  for (const byte of Buffer.from('a✓')) output.add(Buffer.of(byte));
  expect(output.text()).toBe('a✓');
});
