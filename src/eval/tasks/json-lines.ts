import { isUtf8 } from 'node:buffer';
import { appendFile, readFile } from 'node:fs/promises';
import { z } from 'zod';
import { decodeText } from '../../config/decode.ts';
import { errorMessage, UserError } from '../../config/user-error.ts';

/** Parses the `text` of a JSON Lines file. The error for an invalid line names it and ends with `remedy`. */
export function parseLines<T>(file: string, text: string, schema: z.ZodType<T>, remedy: string): T[] {
  return text.split('\n').flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      return [schema.parse(JSON.parse(line), { error: ({ input }) => (input === undefined ? 'is missing' : null) })];
    } catch (error) {
      const problems =
        error instanceof z.ZodError
          ? error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || 'the line'}: ${message}`)
          : [`not JSON: ${errorMessage(error)}`];
      throw new UserError(`${file}:${index + 1}: ${problems.join('; ')}`, remedy);
    }
  });
}

/** A file's text, or nothing if the file does not exist. */
export function readIfPresent(file: string): Promise<string | undefined> {
  return readFile(file).then(decodeText, (error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw new UserError(`${file} cannot be read: ${error.message}`, 'Check the path and its permissions.');
  });
}

async function appendText(file: string, text: string): Promise<void> {
  await appendFile(file, text, { flush: true }).catch((error) => {
    throw new UserError(`${file} cannot be written: ${errorMessage(error)}`, 'Give a path in a writable folder.');
  });
}

/** Makes sure that lines can be added to a file: it exists, is UTF-8 as they are, and its last line is ended. */
export async function prepareForAppending(file: string): Promise<void> {
  await appendText(file, '');
  const bytes = await readFile(file);
  if (!isUtf8(bytes)) throw new UserError(`${file} is not UTF-8, so nothing can be added to it.`, 'Save it as UTF-8.');
  if (/[^\n]$/.test(bytes.toString())) await appendText(file, '\n');
}

export const appendLine = (file: string, value: unknown) => appendText(file, `${JSON.stringify(value)}\n`);
