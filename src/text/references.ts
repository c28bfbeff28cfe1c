import { visibleText } from './hidden.ts';
import { codeMasked, findSpans } from './spans.ts';

const NUMBER = String.raw`(?<number>[1-9]\d{0,8})(?![\w-])`;
const SHORT = new RegExp(String.raw`(?<![\w&/#.-])(?:(?<name>[\w-]+/[\w.-]+)?#|GH-)${NUMBER}`, 'gi');
const PAGE = new RegExp(`^(?<site>https?://[^/]+)/(?<name>[^/]+/[^/]+)/(?:issues|pull)/${NUMBER}`, 'i');
const ADDRESS = /https?:\/\/[^\s<>()[\]]+/gi;

/**
 * The numbers of the issues and pull requests that Markdown refers to in the repository at `repositoryUrl`, in order:
 * `#12`, `GH-12`, `owner/name#12` or a page's address. Like GitHub, it passes over code and what is hidden.
 */
export function findReferences(markdown: string, repositoryUrl: string): number[] {
  const { origin, pathname } = new URL(repositoryUrl.toLowerCase());
  const visible = visibleText(markdown);
  const prose = codeMasked(visible, findSpans(visible));
  const pages = [...prose.matchAll(ADDRESS)].map(({ 0: url, index }) => ({ index, groups: PAGE.exec(url)?.groups }));
  const short = prose.replace(ADDRESS, (url) => ' '.repeat(url.length)).matchAll(SHORT);
  const numbers = [...pages, ...short]
    .sort((a, b) => a.index - b.index)
    .flatMap(({ groups: { site = origin, name, number } = {} }) => {
      const isHere = site.toLowerCase() === origin && (!name || `/${name.toLowerCase()}` === pathname);
      return number && isHere ? Number(number) : [];
    });
  return [...new Set(numbers)];
}
