import { z } from 'zod';

export const DEFAULT_LABEL = 'agent';
const DEFAULT_MODEL = 'claude-opus-5-5';

const text = z.string().trim().min(1, 'must not be empty');
const seconds = z.number().positive().max(86_400);

/** YAML reads a key with nothing after it as null; that means "use the default". */
function section<T extends z.ZodType>(schema: T) {
  return z.preprocess((value) => value ?? undefined, schema);
}

function isBalanced(pattern: string): boolean {
  const plain = pattern.replace(/\\./g, '');
  const count = (character: string) => plain.split(character).length;
  return count('[') === count(']') && count('{') === count('}') && count('(') === count(')');
}

const check = z.strictObject({
  name: text,
  run: text,
  kind: z.enum(['build', 'test', 'lint', 'format', 'types', 'other']).optional(),
  timeout: seconds.optional(),
  required: z.boolean().default(false),
  report: text.optional(),
});

const service = z.strictObject({ name: text, run: text, ready: text, timeout: seconds.default(60) });

const models = z.strictObject({
  planner: text.default(DEFAULT_MODEL),
  coder: text.default(DEFAULT_MODEL),
  reviewer: text.default(DEFAULT_MODEL),
});

const budget = z.strictObject({
  usd: z.number().positive().default(5),
  minutes: z.number().positive().default(45),
  turns: z.number().int().positive().default(150),
});

/** The gravest first. */
export const severity = z.enum(['blocker', 'major', 'minor']);

const treatment = z.enum(['off', 'verify', 'review', 'both']);
const globs = section(z.array(text.refine(isBalanced, 'has an unclosed bracket')).default([]));

const review = z.strictObject({
  writers: treatment.default('both'),
  bots: treatment.default('verify'),
  outsiders: treatment.default('review'),
  outsidersPerDay: z.number().int().min(0).default(10),
  drafts: z.boolean().default(false),
  severity: severity.default('minor'),
  maxComments: z.number().int().min(0).max(50).default(10),
  ignore: globs,
  instructions: section(z.array(z.strictObject({ path: text, text })).default([])),
});

const follow = z.strictObject({
  ci: z.boolean().default(true),
  reviews: z.boolean().default(true),
  conflicts: z.boolean().default(true),
  attempts: z.number().int().min(0).max(20).default(3),
});

export const repositoryConfig = z.strictObject({
  label: section(text.default(DEFAULT_LABEL)),
  base: section(text.optional()),
  model: z.preprocess(
    (value) => (typeof value === 'string' ? { planner: value, coder: value, reviewer: value } : (value ?? {})),
    models,
  ),
  setup: section(z.union([text, z.literal(false)], 'must be a command, or false for none').optional()),
  checks: section(
    z
      .array(check)
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'each check needs its own name')
      .optional(),
  ),
  format: section(z.union([text, z.literal(false)], 'must be a command, or false for none').optional()),
  env: section(
    z
      .record(
        z.string().regex(/^[A-Za-z_]\w*$/, 'is not a variable name'),
        z.union([z.string(), z.number(), z.boolean()]).transform(String),
      )
      .default({}),
  ),
  services: section(z.array(service).default([])),
  protected: globs,
  approval: section(z.enum(['never', 'risky', 'always']).default('risky')),
  gate: section(z.enum(['advisory', 'strict']).default('advisory')),
  signoff: section(z.boolean().default(false)),
  qaRounds: section(z.number().int().min(0).max(5).default(2)),
  follow: section(follow.prefault({})),
  memory: section(z.boolean().default(true)),
  budget: section(budget.prefault({})),
  review: section(review.prefault({})),
});

export type RepositoryConfig = z.infer<typeof repositoryConfig>;
export type CheckConfig = z.infer<typeof check>;
export type ServiceConfig = z.infer<typeof service>;
export type BudgetLimits = z.infer<typeof budget>;
export type ReviewConfig = z.infer<typeof review>;
