import { z } from 'zod';
import { keepEnds } from '../policy/text.ts';

/** A labelled part of a request to the model. Its content cannot close the label and pose as something else. */
export function tagged(tag: string, content: string | undefined, attributes: Record<string, string> = {}): string {
  if (!content?.trim()) return '';
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return `<${tag}${pairs.join('')}>\n${content.trimEnd().replace(new RegExp(`</(?=\\s*${tag})`, 'gi'), '<\\/')}\n</${tag}>`;
}

export function brief(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n').toWellFormed();
}

/** Something that was said in the thread that the work comes from. */
export const remark = z.object({
  author: z.string(),
  /** Whether the author has write access. */
  maintainer: z.boolean(),
  /** The file and line, for a remark on the diff. */
  on: z.string().optional(),
  text: z.string(),
});
export type Remark = z.infer<typeof remark>;

export function remarks(all: Remark[]): string {
  return all
    .map(({ author, maintainer, on, text }) =>
      tagged('comment', keepEnds(text, 6000), { author, maintainer: String(maintainer), ...(on && { on }) }),
    )
    .join('\n');
}
