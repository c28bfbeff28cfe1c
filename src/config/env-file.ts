import { parseEnv } from 'node:util';
import type { Env } from './settings.ts';
import { nearest } from './spelling.ts';
import { VARIABLE_NAMES } from './variables.ts';

/** A setting that does not do what its writer meant. It never quotes a value, since any may be a secret. */
export interface Mistake {
  detail: string;
  remedy: string;
}

/** One line, or several if they are inside quotes. Only an assignment has a `name`. */
interface Statement {
  line: number;
  text: string;
  name: string | undefined;
  quoted: string | undefined;
  /** What follows the closing quote, or else the equals sign. */
  rest: string;
}

const STATEMENT =
  /^[ \t]*(?:export[ \t]+)?(?<name>[\w.-]+)[ \t]*=[ \t]*(?<quoted>"[^"]*"|'[^']*'|`[^`]*`)?(?<rest>.*)|^.+/gm;

/** Other programs' variables. Compose reads the same file, and hands it to the container as its environment. */
const FOREIGN = [
  /^(https?|all|no|ftp)_proxy$/i,
  /^(npm_config|yarn|pnpm|corepack|bun|pip|uv|poetry|conda|cargo|rustup|maven|gradle|java|node)_/i,
  /^(COMPOSE|DOCKER|BUILDKIT|POSTGRES|GIT|SSL|CURL|REQUESTS|XDG|LC|AWS|AZURE|GOOGLE|CLOUD_ML|OTEL|SENTRY)_/,
  /^ANTHROPIC_(AUTH|CUSTOM|LOG|PROFILE|CONFIG|OPEN|IDENTITY|FEDERATION|WORKSPACE|BEDROCK|VERTEX|FOUNDRY)/,
  /^(PG[A-Z_]+|GO[A-Z]+|PATH|HOME|TZ|LANG|TMPDIR|UID|GID|DEBUG|NO_COLOR|FORCE_COLOR|NPM_TOKEN)$/,
];
/** Words in one case. A stray piece of a key, which may end in an equals sign too, does not look like this. */
const PLAIN_NAME = /^(?:[A-Z]{1,15}\d{0,2}(?:[_.-]|$))+$|^(?:[a-z]{1,15}\d{0,2}(?:[_.-]|$))+$/;
/** Shorter names, such as PORT and DATA_DIR, are near too many that a machine's environment has for other programs. */
const DISTINCTIVE_NAMES = VARIABLE_NAMES.filter((name) => name.length >= 11);

const isOwn = (name: string) => VARIABLE_NAMES.includes(name);
const isForeign = (name: string) => !isOwn(name) && FOREIGN.some((pattern) => pattern.test(name));

function statements(file: string): Statement[] {
  const text = file.replace(/\r\n?/g, '\n');
  return [...text.matchAll(STATEMENT)]
    .filter(([statement]) => !/^\s*(#|$)/.test(statement))
    .map(({ 0: statement, index, groups }) => ({
      line: text.slice(0, index).split('\n').length,
      text: statement,
      name: groups?.name,
      quoted: groups?.quoted,
      rest: groups?.rest?.trimEnd() ?? '',
    }));
}

/** Node is given one value at a time: in a whole file, it takes the line after `NAME= ` for that name's value. */
const readValue = ({ quoted, rest }: Statement) => parseEnv(`VALUE=${quoted ?? rest}`).VALUE ?? '';

export function parseEnvFile(text: string): Env {
  return Object.fromEntries(statements(text).flatMap((one) => (one.name ? [[one.name, readValue(one)]] : [])));
}

/** What a `.env` file holds that has no effect, or not the one meant. `wanted` are names that other settings refer to. */
export function mistakesInEnvFile(text: string, wanted: string[] = []): Mistake[] {
  const all = statements(text);
  return all.flatMap((statement) => {
    const { name, line } = statement;
    const mistake = name
      ? (wrongName(name, readValue(statement), wanted) ?? wrongValue(name, statement) ?? overridden(statement, all))
      : notAnAssignment(statement.text);
    return mistake ? { ...mistake, detail: `.env, line ${line}: ${mistake.detail}` } : [];
  });
}

/** Near misses in the process's environment, which is where Compose and systemd put a `.env` file's variables. */
export function mistakesInEnvironment(env: Env): Mistake[] {
  return Object.keys(env).flatMap((name) => {
    const meant = isOwn(name) || isForeign(name) ? undefined : nearest(name, DISTINCTIVE_NAMES);
    return meant && !env[meant] ? misspelt(name, meant) : [];
  });
}

function misspelt(name: string, meant: string): Mistake {
  return {
    detail: `${name} is not a variable of Patchproof, so it is ignored.`,
    remedy: `If you meant ${meant}, rename it.`,
  };
}

function notAnAssignment(text: string): Mistake {
  const [, word = ''] = /^\W*(?:(?:export|set|env)\W+)?([\w.-]*)/i.exec(text) ?? [];
  const meant = isForeign(word) ? undefined : nearest(word, VARIABLE_NAMES);
  // A word alone on its line may be a secret that has slipped off the line above.
  const subject = meant ?? (PLAIN_NAME.test(word) && text.includes(`${word}: `) ? word : undefined);
  return subject
    ? { detail: `${subject} is not set, as the line is no assignment.`, remedy: `Write it as ${subject}=VALUE.` }
    : {
        detail: 'this is no assignment, so it is ignored.',
        remedy: 'Write NAME=VALUE, quote a value of several lines, start a comment with #, and save the file as UTF-8.',
      };
}

function wrongName(name: string, value: string, wanted: string[]): Mistake | undefined {
  if (isOwn(name) || isForeign(name) || wanted.includes(name)) return undefined;
  const meant = nearest(name, VARIABLE_NAMES);
  if (meant) return misspelt(name, meant);
  const subject = PLAIN_NAME.test(name) && /[^=]/.test(value) ? name : 'this';
  return {
    detail: `${subject} is not a variable of Patchproof, so it is ignored.`,
    remedy: 'Look its name up in docs/environment.md. If another program reads it, it can stay.',
  };
}

function wrongValue(name: string, { quoted, rest }: Statement): Mistake | undefined {
  const swallowed = VARIABLE_NAMES.find((other) =>
    new RegExp(`\\s${other}[ \\t]*=`).test(quoted ?? rest.split('#')[0] ?? ''),
  );
  if (swallowed) {
    return {
      detail: `${swallowed} is not set, as it has become part of the value of ${name}.`,
      remedy: 'Give each variable a line of its own, and close every quote.',
    };
  }
  if (!isOwn(name)) return undefined;
  const remedy = 'Put the whole value between quotes of a kind that it does not contain.';
  if (quoted) return /^\s*(#|$)/.test(rest) ? undefined : { detail: `${name} ends at its closing quote.`, remedy };
  if (/^["'`]/.test(rest)) return { detail: `${name} has a quote that is never closed.`, remedy };
  if (/^[^#]*[^\s#]#|^#\S/.test(rest)) return { detail: `${name} is cut off at a #, which starts a comment.`, remedy };
  return undefined;
}

function overridden(statement: Statement, all: Statement[]): Mistake | undefined {
  const { name = '' } = statement;
  const last = all.findLast((other) => other.name === name) ?? statement;
  if (!isOwn(name) || ['', readValue(last)].includes(readValue(statement))) return undefined;
  return { detail: `${name} is ignored here, as line ${last.line} sets it again.`, remedy: 'Keep one of the two.' };
}
