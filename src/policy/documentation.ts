import { fileRole } from './file-roles.ts';

const MARKUP = /\.(md|markdown|rst|adoc)$/i;
const NAMED_TEXT = /(^|\/)(README|CHANGELOG|LICEN[CS]E|NOTICE|AUTHORS)(-[A-Z\d.]+)?(\.txt)?$/;
const FOR_AGENTS = /(^|\/)(AGENTS\.md|CLAUDE\.md|\.claude\/|\.github\/.*instructions)/i;

/** Whether a file's name says that it holds prose. */
export const isProse = (path: string): boolean => MARKUP.test(path) || NAMED_TEXT.test(path);

/** Whether a file is prose for people to read. What instructs an agent, or is data for a test, is not. */
export function isDocumentation(path: string): boolean {
  return isProse(path) && !FOR_AGENTS.test(path) && fileRole(path) === 'source';
}
