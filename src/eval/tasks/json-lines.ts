import { appendFile, readFile } from 'node:fs/promises';
import { z } from 'zod';
import { errorMessage, UserError } from '../../config/user-error.ts';

/** Every line of a JSON Lines file's `text`. The first fault is named with its line. */
export function parseLines<T>(file: string, text: string, schema: z.ZodType<T>, remedy: string): T[] {
  return text
    .replace(/^\uFEFF/, '')
    .split('\n')
    .flatMap((line, index) => {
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

/** Nothing if the file does not exist. */
export function readIfPresent(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw new UserError(`${file} cannot be read: ${error.message}`, 'Check the path and its permissions.');
  });
}

export async function appendText(file: string, text: string): Promise<void> {
  await appendFile(file, text, { flush: true }).catch((error) => {
    throw new UserError(`${file} cannot be written: ${errorMessage(error)}`, 'Give a path in a writable folder.');
  });
}

export const appendLine = (file: string, value: unknown) => appendText(file, `${JSON.stringify(value)}\n`);
