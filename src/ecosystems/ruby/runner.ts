import { readEvents } from '../shared/events.ts';
import type { Invocation, TestRunner } from '../shared/runner.ts';

const TEST_FILE = /(^|\/)((?!(test|spec)_helper)(test|spec|tc)_[^/]*|[^/]*_(test|spec))\.rb$/;

function runs({ program, args }: Invocation): boolean {
  if (program === 'rails') return /^(t|test(:\w+)?)$/.test(args[0] ?? '');
  if (program === 'rake') return args.some((arg) => /^(test|spec)(:(?!lint|style|prepare).+)?$/.test(arg));
  if (program === 'ruby') return args.some((arg) => TEST_FILE.test(arg) || /^-I(.*[:/])?(tests?|spec)(:|$)/.test(arg));
  return /^(rspec|minitest|parallel_(rspec|test))$/.test(program);
}

/** Minitest, RSpec and test-unit, reached through a file that RUBYOPT requires. */
export const ruby: TestRunner = {
  name: 'ruby',
  runs,
  probes: `${import.meta.dirname}/probes`,
  prepend: (probes) =>
    // RUBYOPT has no quoting. The full path is better where it can be used, since a wrapper may set RUBYLIB itself.
    /\s/.test(probes)
      ? [
          { variable: 'RUBYLIB', value: probes, separator: ':' },
          { variable: 'RUBYOPT', value: '-rpatchproof_probe', separator: ' ' },
        ]
      : [{ variable: 'RUBYOPT', value: `-r${probes}/patchproof_probe.rb`, separator: ' ' }],
  narrows: () => true,
  namesFiles: TEST_FILE,
  read: (files) => readEvents(files, 'ruby/results'),
};
