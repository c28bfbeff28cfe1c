import { expect, test } from 'vitest';
import { quoteFailure } from '../../../src/verify/output/messages.ts';

test.each([
  [
    'lib/hooks.py:19: in call\n    return self.run(\nlib/plugin.py:105: in collect\n    keys = spec.funcargs\nE   AttributeError: no funcargs',
    '"AttributeError: no funcargs"',
  ],
  ['TypeError: a is not a function\n    at run (a.js:1:2)', '"TypeError: a is not a function"'],
])('the cause of %j is %s', (message, cause) => expect(quoteFailure(message)).toBe(cause));
