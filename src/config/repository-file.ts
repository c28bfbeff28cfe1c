import { distance } from 'fastest-levenshtein';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { type BudgetLimits, type RepositoryConfig, repositoryConfig } from './repository.ts';
import { messageOf, UserError } from './user-error.ts';

export const CONFIG_PATHS = ['.github/agent.yml', '.github/agent.yaml'];

const MAX_BYTES = 256 * 1024;

export class ConfigError extends UserError {
  /** The label that the broken file seems to name, so that using it still gets an answer. */
  readonly label: string | undefined;

  constructor(file: string, problems: string[], label?: string) {
    super(problems.join('\n'), `Correct ${file}. Nothing runs until it is valid.`);
    this.label = label;
  }
}

/** Reads a repository's configuration. No file, or an empty one, means the defaults. */
export function parseConfig(file: string, content: Buffer | undefined): RepositoryConfig {
  if (content && content.length > MAX_BYTES) {
    throw new ConfigError(file, [`${file} is larger than ${MAX_BYTES / 1024} KB.`]);
  }
  const text = content ? decode(content) : '';
  const label = /^label:[ \t]*["']?([^"'#\r\n]+)/m.exec(text)?.[1]?.trim();
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  const at = (offset: number) => `${file}:${lines.linePos(offset).line}`;
  const [syntax] = document.errors;
  if (syntax) throw new ConfigError(file, [`${at(syntax.pos[0])}: ${syntax.message}.`], label);

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw new ConfigError(file, [`${file}: ${messageOf(error)}.`], label);
  }
  const parsed = repositoryConfig.safeParse(value ?? {}, { error: (issue) => describe(issue) });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.flatMap((issue) => {
    const faults =
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => ({ path: [...issue.path, key], message: unknownKey(issue.path, key) }))
        : [issue];
    return faults.map(({ path, message }) => `${at(offsetOf(document, path))}: ${nameOf(path)} ${message}`);
  });
  throw new ConfigError(file, problems, label);
}

/** The operator's ceilings beat the repository's file. */
export function withinCeilings(config: RepositoryConfig, ceilings: Partial<BudgetLimits>): RepositoryConfig {
  const capped = (key: keyof BudgetLimits) => Math.min(config.budget[key], ceilings[key] ?? Number.POSITIVE_INFINITY);
  return { ...config, budget: { usd: capped('usd'), minutes: capped('minutes'), turns: capped('turns') } };
}

function decode(content: Buffer): string {
  const mark = content.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(content);
}

const SHAPES: Record<string, string> = {
  object: 'a set of `key: value` lines',
  record: 'a set of `key: value` lines',
  array: 'a list',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${SHAPES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_small':
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return `must be at most ${issue.maximum}`;
    case 'invalid_key':
      return 'is not a valid name';
    default:
      return undefined;
  }
}

function unknownKey(path: PropertyKey[], key: string): string {
  let schema: z.core.JSONSchema._JSONSchema | undefined = z.toJSONSchema(repositoryConfig, { unrepresentable: 'any' });
  for (const part of path) {
    if (typeof schema !== 'object') break;
    schema = typeof part === 'number' ? [schema.items].flat()[0] : schema.properties?.[String(part)];
  }
  const known = typeof schema === 'object' ? Object.keys(schema.properties ?? {}) : [];
  const gap = (name: string) => distance(name.toLowerCase(), key.toLowerCase());
  const [nearest] = known.filter((name) => gap(name) <= 2).sort((a, b) => gap(a) - gap(b));
  return nearest
    ? `is not a setting. Did you mean ${nearest}?`
    : `is not a setting. Here they are: ${known.join(', ')}`;
}

function nameOf(path: PropertyKey[]): string {
  return path.length === 0 ? 'the file' : z.core.toDotPath(path);
}

/** Where the deepest part of `path` that exists is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
