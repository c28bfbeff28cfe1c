import { fileRole } from './file-roles.ts';

const PROSE = /\.(md|markdown|rst|adoc)$|(^|\/)(README|CHANGELOG|LICEN[CS]E|NOTICE|AUTHORS)(\.txt)?$/i;
const FOR_AGENTS = /(^|\/)(AGENTS\.md|CLAUDE\.md|\.claude\/|\.github\/.*instructions)/i;

/** Whether a file is prose for people to read. What instructs an agent, or is data for a test, is not. */
export function isDocumentation(path: string): boolean {
  return PROSE.test(path) && !FOR_AGENTS.test(path) && fileRole(path) === 'source';
}
