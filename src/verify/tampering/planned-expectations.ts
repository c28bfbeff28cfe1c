import type { ChangedExpectation, Flag } from '../../policy/flag.ts';

/** The prose of a plan. */
interface PlanStatements extends Record<'acceptance' | 'risks' | 'keep' | 'forbid', string[]> {
  goal: string;
  subtasks: { title: string }[];
}

/** Shorter values, such as `2`, turn up in a sentence by chance. */
const MIN_TELLING_LENGTH = 4;

const CHANGES = /\b(chang|updat|replac|correct|adjust|now\b|instead\b|new\b)/i;

/**
 * Whether a plan names every changed expectation behind a flag. One of its statements must give the new value with the
 * old one, or say that the test, by its name or file, changes to the new value. An old value that the plan says to keep
 * is never covered.
 */
export function namesExpectations(plan: PlanStatements, { expectations = [], path = '' }: Flag): boolean {
  const statements = [plan.goal, ...plan.acceptance, ...plan.risks, ...plan.subtasks.map(({ title }) => title)];
  const isNamed = ({ from, to, test = '' }: ChangedExpectation) => {
    const [old, fresh] = [bare(from), bare(to)];
    const isTelling = Math.min(old.length, fresh.length) >= MIN_TELLING_LENGTH;
    const namesTest = (statement: string) => mentions(statement, test) || mentions(statement, path);
    // One value may be a part of the other.
    const [longer, shorter] = old.length > fresh.length ? [old, fresh] : [fresh, old];
    const namesBoth = (statement: string) =>
      mentions(statement, longer) && mentions(statement.replaceAll(longer, ' '), shorter);
    const isSaid = (statement: string) =>
      namesBoth(statement)
        ? isTelling || namesTest(statement)
        : old !== '' &&
          mentions(statement, fresh) &&
          namesTest(statement) &&
          /test/i.test(statement) &&
          CHANGES.test(statement);
    const isRuledOut =
      plan.keep.some((one) => mentions(bare(one), old) && !namesBoth(bare(one))) ||
      plan.forbid.some((one) => mentions(bare(one), fresh));
    return !(isTelling && isRuledOut) && statements.map(bare).some(isSaid);
  };
  return expectations.length > 0 && expectations.every(isNamed);
}

/** Prose quotes a value in its own way, or not at all. */
const bare = (text: string) =>
  text
    .replace(/['"`“”‘’]/g, '')
    .replace(/\s+/g, ' ')
    .replace(/[,;]$/, '')
    .trim();

/** Whether a value stands in a text on its own, rather than as a part of a longer word or number. */
function mentions(text: string, value: string): boolean {
  const wanted = bare(value);
  const parts = wanted ? text.split(wanted) : [];
  return parts.slice(1).some((after, at) => !/[\w$.-]$/.test(parts[at] ?? '') && !/^(\w|[.,]\d)/.test(after));
}
