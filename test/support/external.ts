import { createHash } from 'node:crypto';

export const LFS_ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

/** A file's content with the pointer that git-lfs would commit for it. */
export function lfsFile(text) {
  const content = Buffer.from(text);
  const oid = createHash('sha256').update(content).digest('hex');
  return {
    content,
    oid,
    pointer: `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n`,
  };
}
