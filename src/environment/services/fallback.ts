import type { Tree } from '../../ecosystems/shared/tree.ts';
import { ComposeReader, startedServices } from '../sources/compose.ts';
import { composeCandidates } from '../sources/compose-files.ts';
import { devServers } from '../sources/dev-container.ts';
import type { WorkflowService } from '../sources/workflows/jobs.ts';
import { identify } from './resolve.ts';

const kindOf = ({ image }: WorkflowService) => identify(image).kind;

/**
 * The servers of the first Compose project that has any, and those of other kinds that a dev container installs. A project's other
 * services are most often the application itself. `folders` are those of the tree's projects.
 */
export function fallbackServices(tree: Tree, folders: string[] = []): WorkflowService[] {
  const reader = new ComposeReader(tree);
  let servers: WorkflowService[] = [];
  for (const files of composeCandidates(tree, folders, reader)) {
    servers = startedServices(reader.project(files)).filter(kindOf);
    if (servers.length > 0) break;
  }
  for (const server of devServers(tree)) if (!servers.map(kindOf).includes(kindOf(server))) servers.push(server);
  return servers;
}
