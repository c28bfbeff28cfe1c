import { availableParallelism, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { readPrivateKey } from './private-key.ts';
import { UserError } from './user-error.ts';

export type Environment = Record<string, string | undefined>;

const amount = z.coerce.number('must be a number').positive('must be more than 0');
const count = amount.int('must be a whole number');
const onOff = z.stringbool('must be on or off');
const url = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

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
  DATABASE_URL: z.undefined('is set, but this version stores everything in SQLite under DATA_DIR; unset it').optional(),
});

const appVariables = z.object({
  APP_ID: z.string("is not set; it is on the App's settings page").regex(/^\d+$/, "must be the App's numeric id"),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  WEBHOOK_SECRET: z.string(
    "is not set, so anyone could forge GitHub's deliveries; set the same random text here and in the App's settings",
  ),
});

export const VARIABLE_NAMES = [machineVariables, modelVariables, serverVariables, appVariables].flatMap(({ shape }) =>
  Object.keys(shape),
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
    apiUrl: enterprise ? `${enterprise}/api/v3` : 'https://api.github.com',
    publicUrl: variables.PUBLIC_URL,
    relayUrl: variables.WEBHOOK_PROXY_URL,
    concurrency: variables.CONCURRENCY,
    spaceWrites: variables.GITHUB_WRITE_SPACING,
  };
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
export type AppCredentials = ReturnType<typeof appCredentials>;
