import { imageDimensionsFromData } from 'image-dimensions';
import { ApiError } from './api-error.ts';
import type { ContentBlock } from './request-body.ts';

const MAX_BASE64_BYTES = 5 * 2 ** 20;
const MAX_IMAGES = 100;
const MAX_TOKENS = 4784;
const PNG_END = Buffer.from('49454e44ae426082', 'hex');

/** The images among some blocks, those in tool results too. */
export function imagesIn(blocks: ContentBlock[]): { bytes: Buffer; mediaType: string }[] {
  return blocks.flatMap((block) => {
    if (block.type === 'tool_result') return imagesIn(block.content);
    if (block.type !== 'image') return [];
    return { bytes: Buffer.from(String(block.source.data), 'base64'), mediaType: String(block.source.media_type) };
  });
}

/** An image costs a token for each square of 28 pixels, whatever its bytes, and a large one is scaled down. */
export function imageTokens(bytes: Buffer): number {
  const { width = 0, height = 0 } = imageDimensionsFromData(new Uint8Array(bytes)) ?? {};
  return Math.min(MAX_TOKENS, Math.ceil(width / 28) * Math.ceil(height / 28));
}

/** Refuses a request whose images are too many, too large, damaged, or not of the type that they claim. */
export function checkImages(blocks: ContentBlock[]): void {
  const images = imagesIn(blocks);
  if (images.length > MAX_IMAGES) throw new ApiError(`too many images: ${images.length} > ${MAX_IMAGES}`);
  const maxPixels = images.length > 20 ? 2000 : 8000;
  for (const { bytes, mediaType } of images) {
    if (!/^image\/(?:jpeg|png|gif|webp)$/.test(mediaType))
      throw new ApiError(
        "image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'",
      );
    if ((bytes.length / 3) * 4 > MAX_BASE64_BYTES) throw new ApiError('image exceeds 5 MB maximum');
    const size = imageDimensionsFromData(new Uint8Array(bytes));
    if (!size || (size.type === 'png' && !bytes.includes(PNG_END))) throw new ApiError('Could not process image');
    if (`image/${size.type}` !== mediaType)
      throw new ApiError(`Image does not match the provided media type ${mediaType}`);
    if (Math.max(size.width, size.height) > maxPixels)
      throw new ApiError(`At least one of the image dimensions exceed max allowed size: ${maxPixels} pixels`);
  }
}
