import { quote } from '../../text/quote.ts';
import { readEvents } from './events.ts';
import { parseJUnit } from './junit.ts';
import type { TestRunner } from './runner.ts';

const FALLBACK = 'results/pytest.xml';

/** pytest and unittest, met by a `sitecustomize` module. */
export const python: TestRunner = {
  runs: ({ program, args }) =>
    /^(py\.?test(-3)?|unittest)$/.test(program) ||
    (/^(manage\.py|django(-admin)?)$/.test(program) && args[0] === 'test'),
  probes: 'python',
  prepend: (probes) => [
    { variable: 'PYTHONPATH', value: probes, separator: ':' },
    // For a wrapper that sets PYTHONPATH itself. The probe takes it out again, if it does get loaded.
    { variable: 'PYTEST_ADDOPTS', value: quote(`--junitxml=${probes}/${FALLBACK}`), separator: ' ' },
  ],
  narrows: ({ program }) => /^py\.?test/.test(program),
  async read(files) {
    const xml = await files.scratch.read(`python/${FALLBACK}`);
    const reports = await readEvents(files, 'python/results');
    return reports.length > 0 || !xml ? reports : [parseJUnit(xml, files.relative)];
  },
};
