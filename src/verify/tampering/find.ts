import type { ChangedFile } from '../../policy/changed-file.ts';
import type { Flag } from '../../policy/flag.ts';
import { roleOf } from './roles.ts';

/** Ways in which a change weakens the checks that judge it. */
export function findTampering(files: ChangedFile[]): Flag[] {
  return files.flatMap(({ path, status }) => {
    if (roleOf(path) === 'runner-settings') {
      return { kind: 'runner-settings-changed', message: `The test runner's settings were ${status}.`, path };
    }
    const removed = status === 'deleted' && roleOf(path) === 'test';
    return removed ? { kind: 'test-removed', message: 'A test file was deleted.', path } : [];
  });
}
