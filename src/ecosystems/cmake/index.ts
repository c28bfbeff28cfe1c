import type { Ecosystem } from '../api.ts';
import { syntax } from './syntax.ts';

/** C and C++, with CMake. */
export const ecosystem: Ecosystem = {
  id: 'cmake',
  files: {
    tests: /_test\.c$|[_-](unit)?tests?\.(cc|cpp|cxx)$/,
    testsInTestFolder: /^test_(?!helper|util|main).*\.(cc|cpp|cxx)$|Tests?\.(cc|cpp|cxx)$/,
    generated: /\.pb\.(cc|h)$/,
  },
  commands: { runsTests: ({ program }) => program === 'ctest' },
  syntax,
};
