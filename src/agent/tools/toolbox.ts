import { bashTool } from './bash.ts';
import { editorTool } from './editor.ts';
import { searchTool } from './search.ts';
import type { Tool } from './tool.ts';
import type { Worktree } from './worktree.ts';

export function toolsFor(worktree: Worktree): Tool[] {
  return [...(worktree.mayRun ? [bashTool(worktree)] : []), editorTool(worktree), searchTool(worktree)];
}
