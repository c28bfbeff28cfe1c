import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';

/** The user and password in a URL. Operators do not always escape a password, so it may hold a slash. */
export const URL_LOGIN = /(?<=https?:\/\/)(?:(?:(?!:\/\/)[^\s/"<>])*|[^\s/:@[]+:(?!\d+\b|\/\/)[^\s@"<>]+)@/gi;
/** Each HTTP address in a text, with its login if it has one. */
export const URLS = new RegExp(`https?://(?:${URL_LOGIN.source})?[^\\s,|'"<>]+`, 'g');
/** A table of a parsed document. Any other value reads as an empty one. */
export const table = z.record(z.string(), z.unknown()).catch({});

/** The server's variables whose names match. */
export function variables(pattern: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && pattern.test(name) ? [[name, value]] : [])),
  );
}

/** The output of one of the host's programs. Empty if it is missing or fails: the toolchain probe reports that. */
export function ask(program: string, args: string[], env = process.env): Promise<string> {
  return promisify(execFile)(program, args, { cwd: '/', env, timeout: 60_000 }).then(
    ({ stdout }) => stdout,
    () => '',
  );
}

/** Empty if the file cannot be read. */
export function text(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}

/** Empty if the content is malformed. */
export function parsedTable(content: string, parser: (content: string) => unknown): Record<string, unknown> {
  try {
    return table.parse(parser(content));
  } catch {
    return {};
  }
}

/** The same for a repository's YAML, whose aliases may form a circle. That counts as malformed. */
export const yamlTable = (content: string): Record<string, unknown> =>
  parsedTable(content, (text) => JSON.parse(JSON.stringify(parseYaml(text))));

/** A URL that ends in exactly one slash. */
export function withSlash(url: string): string {
  return url.replace(/\/*$/, '/');
}
