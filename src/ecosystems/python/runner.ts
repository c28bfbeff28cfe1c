import { quote } from '../../text/quote.ts';
import { readEvents } from '../shared/events.ts';
import { parseJUnit } from '../shared/junit.ts';
import type { TestRunner } from '../shared/runner.ts';

const FALLBACK = 'results/pytest.xml';

/** pytest and unittest, reached through a `sitecustomize` module. */
export const python: TestRunner = {
  name: 'python',
  runs: ({ program, args }) =>
    /^(py\.?test(-3)?|unittest)$/.test(program) ||
    (/^(manage\.py|django(-admin)?)$/.test(program) && args[0] === 'test'),
  probes: `${import.meta.dirname}/probes`,
  prepend: (probes) => [
    { variable: 'PYTHONPATH', value: probes, separator: ':' },
    // For a wrapper that sets PYTHONPATH itself. The probe takes it out again, if it does get loaded.
    { variable: 'PYTEST_ADDOPTS', value: quote(`--junitxml=${probes}/${FALLBACK}`), separator: ' ' },
  ],
  narrows: () => true,
  namesFiles: /\.py$/,
  async read(files) {
    const xml = await files.scratch.read(`python/${FALLBACK}`);
    const reports = await readEvents(files, 'python/results');
    return reports.length > 0 || !xml ? reports : [parseJUnit(xml, files.relative)];
  },
};
