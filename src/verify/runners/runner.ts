export type { TestResult } from '../../ecosystems/shared/runner.ts';
