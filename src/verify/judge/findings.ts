import type { Check } from '../../environment/environment.ts';
import type { Flag } from '../../policy/flag.ts';
import type { ChangedFile } from '../../text/lines.ts';
import type { Evidence } from '../evidence.ts';
import type { CheckOutcomes, TestOutcome } from './outcome.ts';

/** The base and head side by side. */
export interface Comparison {
  checks: Pick<
    Check,
    | 'name'
    | 'kind'
    | 'required'
    | 'cwd'
    | 'command'
    | 'optional'
    | 'advisory'
    | 'from'
    | 'job'
    | 'project'
    | 'report'
    | 'outsideCi'
  >[];
  files: ChangedFile[];
  base: CheckOutcomes;
  head: CheckOutcomes;
  /** What each test of the base became on head. */
  matchedTests: Map<TestOutcome, TestOutcome>;
  /** The toolchains and servers that the repository asks for and did not get, each with the cause and the remedy. */
  unmet?: { name: string; reason: string }[] | undefined;
}

/** What the runs showed, before it is weighed. */
export interface Findings extends Readonly<Evidence['tests']> {
  /** Each makes the verdict `failed`. */
  failures: string[];
  /** Each makes the verdict `unverified` at best. */
  gaps: string[];
  /** Tests that fail for want of something in the environment. */
  blocked: Evidence['tests']['broken'];
  flags: Flag[];
  notes: Flag[];
  notVerified: string[];
  /** Each keeps the verdict from `proven`, and says what was not shown, as a clause that ends a sentence. */
  unproven: string[];
  discounted: NonNullable<Evidence['discounted']>;
  /** One or none. */
  coverage: NonNullable<Evidence['coverage']>[];
}

export function mergeFindings(...parts: Partial<Findings>[]): Findings {
  const all = <K extends keyof Findings>(key: K) => parts.flatMap((part): unknown[] => part[key] ?? []) as Findings[K];
  return {
    failures: all('failures'),
    gaps: all('gaps'),
    blocked: all('blocked'),
    flags: all('flags'),
    notVerified: all('notVerified'),
    notes: all('notes'),
    unproven: all('unproven'),
    discounted: all('discounted'),
    coverage: all('coverage'),
    fixed: all('fixed'),
    broken: all('broken'),
    alreadyFailing: all('alreadyFailing'),
    flaky: all('flaky'),
    noLongerRun: all('noLongerRun'),
  };
}

/** The first few, and how many more there are. */
export function listSome(names: string[], shown = 3): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
