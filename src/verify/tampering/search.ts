import { GitFailure } from '../../workspace/git.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Search } from './expected-output.ts';

/** Searches the text files of a tree. */
export function searchIn(repository: Repository, tree: string): Search {
  return async (texts) => {
    const input = `${texts.filter((text) => text && !/[\n\0]/.test(text)).join('\n')}\n`;
    if (input === '\n') return [];
    const args = ['grep', '-z', '-I', '--files-with-matches', '--fixed-strings', '-f', '-', tree];
    const records = await repository.git.records(args, { input }).catch((error) => {
      if (error instanceof GitFailure && error.exitCode === 1) return [];
      throw error;
    });
    return records.map((record) => record.slice(tree.length + 1));
  };
}
