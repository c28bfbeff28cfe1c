import type { Ecosystem } from '../api.ts';
import { dependencies } from './dependencies.ts';
import { syntax } from './syntax.ts';

/** Ruby, with Bundler. */
export const ecosystem: Ecosystem = {
  id: 'ruby',
  files: {
    lockfiles: /^Gemfile\.lock$/,
    tests: /_(test|spec)\.rb$/,
    testsInTestFolder: /^(test|spec)_(?!helper).*\.rb$/,
  },
  commands: { interpreters: /^ruby$/, taskRunners: /^rake$/, runsTests: ({ program }) => program === 'rspec' },
  dependencies,
  syntax,
};
