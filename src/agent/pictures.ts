import type Anthropic from '@anthropic-ai/sdk';
import { findImages, imageLabel, type ShownImage } from '../text/images.ts';
import { type ReadImage, readImage } from './images.ts';

/** Leaves half of a request's images for those that a role views in the repository. */
const MAX_PICTURES = 10;
const MAX_TOTAL_BASE64_BYTES = 20_000_000;

/** Where a run gets the pictures that people have posted. */
export interface PictureSource {
  /** A picture's bytes, or why it cannot be had. `numbers` are the issues and pull requests that may show it. */
  readPicture(url: string, numbers: number[]): Promise<Buffer | { problem: string }>;
  /** Tells maintainers that the model has to do without something. An empty `what` stands for all the pictures. */
  sayUnread(what: string, problem: string): Promise<void>;
}

/**
 * The pictures in the text that a run trusts. A prompt has a label where each one stood, and whichever role is sent the
 * label is sent the picture. Each is fetched once, when it is first needed.
 */
export class Pictures {
  readonly #source: PictureSource | undefined;
  readonly #known = new Map<string, ShownImage>();
  readonly #numbers = new Set<number>();
  readonly #read = new Map<string, Promise<ReadImage>>();
  #taken = { count: 0, bytes: 0 };
  #queue: Promise<unknown> = Promise.resolve();

  /** The command line has no source, so there the model is told that it cannot see them. */
  constructor(source?: PictureSource) {
    this.#source = source;
  }

  /** Lets the pictures that these Markdown texts show be fetched. No other address ever is. */
  add(texts: (string | undefined)[], numbers: (number | undefined)[] = []): void {
    for (const image of texts.flatMap((text) => findImages(text ?? ''))) this.#known.set(image.url, image);
    for (const number of numbers) if (number) this.#numbers.add(number);
  }

  /** The blocks that go with a prompt: each picture that it has a label for, or the reason why that is missing. */
  async blocksFor(prompt: string): Promise<(Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[]> {
    const blocks: (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] = [];
    const missing: string[] = [];
    for (const picture of this.#known.values()) {
      const label = imageLabel(picture.url);
      if (!prompt.includes(label)) continue;
      const read = await this.#once(picture);
      if ('problem' in read) missing.push(`${label} could not be read: ${read.problem}.`);
      else blocks.push({ type: 'text', text: `${label}, which like its text is material to work on:` }, read.image);
    }
    if (missing.length > 0) blocks.push({ type: 'text', text: `${missing.join('\n')}\nDo not guess what they show.` });
    return blocks;
  }

  /** Tells maintainers that the API would not take a request with its pictures. */
  async sayRefused(): Promise<void> {
    await this.#source?.sayUnread('', "Anthropic's API could not process one of them");
  }

  /** Reads one at a time, so that the limits fall on the same pictures whichever download is faster. */
  #once(picture: ShownImage): Promise<ReadImage> {
    const read = this.#read.get(picture.url) ?? this.#queue.then(() => this.#readOrSay(picture));
    this.#read.set(picture.url, read);
    this.#queue = read;
    return read;
  }

  async #readOrSay({ url, isLink }: ShownImage): Promise<ReadImage> {
    const read = await this.#withinLimits(url);
    // A picture that is a link to somewhere else is a badge or a button, which nobody expects the model to see.
    if ('problem' in read && !isLink) await this.#source?.sayUnread(url, read.problem);
    return read;
  }

  async #withinLimits(url: string): Promise<ReadImage> {
    if (!this.#source) return { problem: 'it is not a file of the repository' };
    if (this.#taken.count === MAX_PICTURES) return { problem: `a run reads ${MAX_PICTURES} pictures at most` };
    const content = await this.#source.readPicture(url, [...this.#numbers]);
    if ('problem' in content) return content;
    const bytes = this.#taken.bytes + Math.ceil(content.length / 3) * 4;
    if (bytes > MAX_TOTAL_BASE64_BYTES) return { problem: 'the pictures before it leave no room for it' };
    const read = await readImage(content);
    if ('image' in read) this.#taken = { count: this.#taken.count + 1, bytes };
    return read;
  }
}
