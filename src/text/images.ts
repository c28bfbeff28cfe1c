import { createHash, randomUUID } from 'node:crypto';
import { visibleText } from './hidden.ts';

/** A picture that a reader of rendered Markdown sees. */
export interface ShownImage {
  url: string;
  /** Whether it is the face of a link to another address. */
  isLink: boolean;
}

/** What stands for a picture in a prompt. A reader never sees its address, so the model does not either. */
export const imageLabel = (url: string) => `[image ${createHash('sha256').update(url).digest('hex').slice(0, 8)}]`;

/** What a reader of rendered Markdown sees, with a label for each picture. */
export const labelledText = (markdown: string) => visibleText(markdown, imageLabel);

/** The pictures that Markdown shows, in order. One in a comment, in code or in markup that GitHub drops is not shown. */
export function findImages(markdown: string): ShownImage[] {
  if (!/!\[|<img/i.test(markdown)) return [];
  const mark = randomUUID();
  const urls: string[] = [];
  const text = visibleText(markdown, (url) => `${mark}:${urls.push(url) - 1};`);
  return [...text.matchAll(new RegExp(String.raw`${mark}:(\d+);(?:\]\(([^\s)]*)\))?`, 'g'))].map(([, index, link]) => {
    const url = urls[Number(index)] ?? '';
    return { url, isLink: link !== undefined && link !== url };
  });
}
