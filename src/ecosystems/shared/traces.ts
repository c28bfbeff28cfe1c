import { posix } from 'node:path';

/** The lines of a file that a stack trace or a message names as `name:12`, in the order that it names them. */
export function linesNamed(text: string | undefined, file: string | undefined): number[] {
  if (!text || !file) return [];
  const parts = text.split(`${posix.basename(file)}:`);
  return parts.slice(1).flatMap((part, at) => {
    const line = Number.parseInt(part.slice(0, 9), 10);
    return line > 0 && !/[\w.-]/.test(parts[at]?.slice(-1) ?? '') ? line : [];
  });
}
