import { createHash } from 'node:crypto';
import { imageTokens } from './image-rules.ts';
import type { CacheControl, ContentBlock, RequestBody } from './request-body.ts';

/** One tool, system block or message block, in the order in which the model reads them. */
export interface Part {
  source: 'tools' | 'prompt' | 'user' | 'assistant' | 'system';
  path: string;
  block?: ContentBlock;
  /** What the model sees of it: the same whatever the order of keys or the cache marks. */
  text: string;
  tokens: number;
  breakpoints: CacheControl[];
}

export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 2.5);

export const digest = (...texts: string[]): string =>
  createHash('sha256').update(texts.join('\0')).digest('base64url').slice(0, 22);

/** Splits a request into the parts that are cached and signed. */
export function promptParts(body: RequestBody): Part[] {
  const parts = [
    ...body.tools.map((tool, index) => part('tools', `tools.${index}`, tool)),
    ...body.system.map((block, index) => part('prompt', `system.${index}`, block)),
    ...body.messages.flatMap(({ role, content }, turn) =>
      content.map((block, index) => ({ ...part(role, `messages.${turn}.content.${index}`, block), block })),
    ),
  ];
  const last = parts.at(-1);
  if (body.cache_control && last?.breakpoints.length === 0) last.breakpoints.push(body.cache_control);
  return parts;
}

function part(source: Part['source'], path: string, value: object): Part {
  const breakpoints: CacheControl[] = [];
  let images = 0;
  const text = JSON.stringify(value, (key, field) => {
    if (key === 'source' && field?.type === 'base64') {
      images += imageTokens(Buffer.from(field.data, 'base64'));
      return digest(field.data);
    }
    if (key === 'cache_control' && field) breakpoints.push(field);
    if (key === 'cache_control' || field === null) return undefined;
    if (typeof field !== 'object' || Array.isArray(field)) return field;
    return Object.fromEntries(Object.entries(field).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return { source, path, text, tokens: estimateTokens(text) + images, breakpoints };
}
