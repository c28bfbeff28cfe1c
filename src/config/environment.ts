import { availableParallelism, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import { z } from 'zod';
import { readPrivateKey } from './private-key.ts';
import { UserError } from './user-error.ts';

export type Environment = Record<string, string | undefined>;

const amount = z.coerce.number('must be a number').positive('must be more than 0');
const count = amount.int('must be a whole number');
const onOff = z.stringbool('must be on or off');
const url = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

const token = z
  .string()
  .trim()
  .regex(/^[!-~]{24,}$/, 'must be at least 24 characters with no spaces; make one with `openssl rand -hex 24`');

const price = z.object({ input: z.number(), output: z.number(), cacheRead: z.number() });
export type Price = z.infer<typeof price>;

const priceList = z.string().transform((text, context) => {
  try {
    return z.record(z.string(), price).parse(JSON.parse(text));
  } catch {
    context.addIssue('must be JSON such as {"MODEL": {"input": 4, "output": 20, "cacheRead": 0.2}}');
    return z.NEVER;
  }
});

const machineVariables = z.object({
  DATA_DIR: z.string().optional(),
  SANDBOX: z.enum(['on', 'off'], 'must be on or off').default('on'),
  REGISTRIES: z.string().optional(),
  SUITE_CONCURRENCY: count.optional(),
  CACHE_MB: amount.default(10_240),
});

const modelVariables = z.object({
  ANTHROPIC_API_KEY: z.string('is not set; create a key in the Anthropic Console'),
  ANTHROPIC_BASE_URL: url.optional(),
  MODEL_PRICES: priceList.default({}),
  MAX_RUN_USD: amount.optional(),
  MAX_RUN_MINUTES: amount.optional(),
  MAX_RUN_TURNS: count.optional(),
  MCP_CONFIG: z.string().optional(),
});

const serverVariables = z.object({
  HOST: z.string().default('localhost'),
  PORT: z.coerce
    .number('must be a port number')
    .pipe(z.int().min(0).max(65_535, 'must be a port number'))
    .default(3000),
  LOG_LEVEL: z
    .enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'], 'must be a level such as info or debug')
    .default('info'),
  GHE_HOST: z
    .string()
    .regex(/^[^/\s]+$/, 'must be a host name, without https://')
    .optional(),
  GHE_PROTOCOL: z.enum(['https', 'http'], 'must be https or http').default('https'),
  PUBLIC_URL: url.optional(),
  WEBHOOK_PROXY_URL: url.optional(),
  CONCURRENCY: count.default(2),
  GITHUB_WRITE_SPACING: onOff.default(true),
  ALLOWED_OWNERS: z
    .string()
    .regex(/^[\w\s,-]*\w[\w\s,-]*$/, 'must be logins of users or organisations, separated by commas')
    .optional(),
  MAX_DAILY_USD: amount.optional(),
  MAX_DAILY_USD_PER_REPOSITORY: amount.optional(),
  RETENTION_DAYS: count.max(36_500, 'must be at most 36500').default(30),
  DRAIN_SECONDS: z.coerce
    .number('must be a number')
    .min(0, 'must not be negative')
    .max(86_400, 'must be at most 86400')
    .default(10),
  DASHBOARD_TOKEN: token.optional(),
  DASHBOARD_LINKS: z.enum(['private', 'all', 'off'], 'must be private, all or off').default('private'),
  METRICS_TOKEN: token.optional(),
});

const storeVariables = z.object({
  DATABASE_URL: z
    .url({
      protocol: /^postgres(ql)?$/,
      error:
        'must be a URL such as postgres://USER:PASSWORD@HOST/DATABASE, with any / ? # in the password percent-encoded',
    })
    .optional(),
  LEASE_SECONDS: count.min(10, 'must be at least 10').max(3600, 'must be at most 3600').default(30),
});

const appVariables = z.object({
  APP_ID: z.string("is not set; it is on the App's settings page").regex(/^\d+$/, "must be the App's numeric id"),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  WEBHOOK_SECRET: z.string(
    "is not set, so anyone could forge GitHub's deliveries; set the same random text here and in the App's settings",
  ),
});

export const VARIABLE_NAMES = [machineVariables, modelVariables, serverVariables, storeVariables, appVariables].flatMap(
  ({ shape }) => Object.keys(shape),
);

/** An empty variable counts as unset, which is how Compose passes one that is missing. */
export function withoutBlanks(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim()));
}

function read<T extends z.ZodType>(schema: T, env: Environment): z.infer<T> {
  const parsed = schema.safeParse(withoutBlanks(env));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${String(path[0])} ${message}.`);
  throw new UserError(problems.join('\n'), 'Correct the environment and run the command again.');
}

export function machineSettings(env: Environment) {
  const variables = read(machineVariables, env);
  const dataHome = env.XDG_DATA_HOME || join(homedir(), '.local/share');
  return {
    dataDir: resolve(variables.DATA_DIR ?? join(dataHome, 'patchproof')),
    sandboxed: variables.SANDBOX === 'on',
    registries: variables.REGISTRIES?.split(/[\s,]+/).filter(Boolean),
    suites: variables.SUITE_CONCURRENCY ?? Math.max(2, Math.floor(availableParallelism() / 2)),
    cacheBytes: variables.CACHE_MB * 1024 * 1024,
  };
}

export function modelSettings(env: Environment) {
  const variables = read(modelVariables, env);
  return {
    apiKey: variables.ANTHROPIC_API_KEY.trim(),
    baseUrl: variables.ANTHROPIC_BASE_URL,
    prices: variables.MODEL_PRICES,
    ceilings: { usd: variables.MAX_RUN_USD, minutes: variables.MAX_RUN_MINUTES, turns: variables.MAX_RUN_TURNS },
  };
}

export function serverSettings(env: Environment) {
  const variables = read(serverVariables, env);
  const enterprise = variables.GHE_HOST && `${variables.GHE_PROTOCOL}://${variables.GHE_HOST}`;
  return {
    host: variables.HOST,
    port: variables.PORT,
    logLevel: variables.LOG_LEVEL,
    githubUrl: enterprise ?? 'https://github.com',
    apiUrl: apiUrlOf(enterprise ?? 'https://github.com'),
    publicUrl: variables.PUBLIC_URL,
    relayUrl: variables.WEBHOOK_PROXY_URL,
    concurrency: variables.CONCURRENCY,
    spaceWrites: variables.GITHUB_WRITE_SPACING,
    owners: variables.ALLOWED_OWNERS?.toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
    dailyCaps: { overall: variables.MAX_DAILY_USD, repository: variables.MAX_DAILY_USD_PER_REPOSITORY },
    retentionDays: variables.RETENTION_DAYS,
    drainMs: variables.DRAIN_SECONDS * 1000,
    dashboard: {
      token: variables.DASHBOARD_TOKEN,
      metricsToken: variables.METRICS_TOKEN,
      links: variables.DASHBOARD_LINKS,
    },
  };
}

/** GitHub's own clouds serve the API from a host of its own, and an Enterprise Server under a path. */
function apiUrlOf(site: string): string {
  return /(\/github|\.ghe)\.com$/i.test(site) ? site.replace('://', '://api.') : `${site}/api/v3`;
}

export function storeSettings(env: Environment) {
  const variables = read(storeVariables, env);
  return {
    dataDir: machineSettings(env).dataDir,
    databaseUrl: variables.DATABASE_URL,
    leaseSeconds: variables.LEASE_SECONDS,
  };
}

/** What must never be logged or posted. Keys and GitHub's tokens are known by their shape. */
export function secretsOf(env: Environment): string[] {
  const database = URL.parse(env.DATABASE_URL ?? '');
  const password = database?.password ?? '';
  const passwords = [password, unescapeUrl(password), database?.searchParams.get('password'), env.PGPASSWORD];
  const others = [env.WEBHOOK_SECRET, env.ANTHROPIC_API_KEY, env.DASHBOARD_TOKEN, env.METRICS_TOKEN, env.DATABASE_URL];
  // Whoever knows a relay's channel can read every delivery. Its client logs the URL in normal form, with no last slash.
  const channel = [env.WEBHOOK_PROXY_URL, URL.parse(env.WEBHOOK_PROXY_URL ?? '')?.href.replace(/\/+$/, '')];
  return [...others, ...passwords, ...channel].flatMap((secret) => secret?.trim() || []);
}

/** Whether any part of an App is configured. One that is configured only in part is an error, not a first run. */
export function hasApp(env: Environment): boolean {
  return Object.keys(appVariables.shape).some((name) => env[name]?.trim());
}

export function appCredentials(env: Environment) {
  const variables = read(appVariables, env);
  return {
    appId: Number(variables.APP_ID),
    privateKey: readPrivateKey(variables.PRIVATE_KEY, variables.PRIVATE_KEY_PATH),
    webhookSecret: variables.WEBHOOK_SECRET,
  };
}

export type MachineSettings = ReturnType<typeof machineSettings>;
export type ModelSettings = ReturnType<typeof modelSettings>;
export type ServerSettings = ReturnType<typeof serverSettings>;
export type StoreSettings = ReturnType<typeof storeSettings>;
export type AppCredentials = ReturnType<typeof appCredentials>;
