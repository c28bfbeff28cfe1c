import type { CommandToolConfig } from '../../config/extensions.ts';
import { bashTool } from './bash.ts';
import { editorTool } from './editor.ts';
import { repositoryTool } from './repository-tool.ts';
import { searchTool } from './search.ts';
import type { OperatorTools, Tool } from './tool.ts';
import type { Worktree } from './worktree.ts';

interface Extensions {
  commands: CommandToolConfig[];
  operatorTools: OperatorTools | undefined;
}

/** Code that nobody has allowed to run could steer the model, so a role that reads it gets no tool that acts. */
export function createTools(role: string, worktree: Worktree, { commands, operatorTools }: Extensions): Tool[] {
  const fileTools = [editorTool(worktree), searchTool(worktree)];
  if (!worktree.mayRun) return fileTools;
  return [
    bashTool(worktree),
    ...fileTools,
    ...commands.filter(({ roles }) => roles.some((name) => name === role)).map((one) => repositoryTool(worktree, one)),
    ...(operatorTools?.(role) ?? []),
  ];
}
