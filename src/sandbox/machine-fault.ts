import { UserError } from '../config/user-error.ts';
import { isFull, readDiskSpace } from './limits/disk.ts';

/** What the machine can run out of. */
export type Resource = 'disk' | 'memory' | 'processes' | 'files';

const NAMES: Record<Resource, string> = {
  disk: 'disk space or inodes',
  memory: 'memory',
  processes: 'processes',
  files: 'file descriptors',
};

const REMEDIES: Record<Resource, string> = {
  disk: 'Check the disk of DATA_DIR (on the command line, that of TMPDIR), and free space on it.',
  memory: 'Free some memory, or lower SUITE_CONCURRENCY.',
  processes: 'Raise the limit on processes of the machine or container, or lower SUITE_CONCURRENCY.',
  files: 'Raise the limit on open files, or lower SUITE_CONCURRENCY.',
};

/** The error codes and messages by which the system reports each shortage. */
const ERRORS: [Resource, code: RegExp, message: RegExp][] = [
  ['disk', /^E(NOSPC|DQUOT)$/, /: (No space left on device|Dis[ck] quota exceeded)$/m],
  ['memory', /^ENOMEM$/, /: (Cannot allocate memory|Out of memory\b.*)$/m],
  ['processes', /^EAGAIN$/, /: Resource temporarily unavailable$/m],
  ['files', /^E[MN]FILE$/, /: Too many open files( in system)?$/m],
];

/** The machine ran short of something. That says nothing about the code under test, so it is thrown and never a result. */
export class MachineFault extends UserError {
  readonly resource: Resource;

  constructor(resource: Resource, options?: ErrorOptions) {
    super(`The machine ran short of ${NAMES[resource]}.`, REMEDIES[resource], options);
    this.resource = resource;
  }
}

/** A command was within its own limit, and was ended as the largest of several that together were not. */
export class Crowded extends MachineFault {}

/** A command ran short with no other running. The machine is too small for it, so waiting would not help. */
export class LastingShortage extends MachineFault {}

/**
 * The fault behind an error of the server's own work in `dir`, such as a checkout or the start of a sandbox, if there is
 * one. Only a system error's code and the output of the server's own programs are read, never a repository's output.
 */
export function machineFault(error: unknown, dir: string): MachineFault | undefined {
  if (error instanceof MachineFault) return error;
  if (!(error instanceof Error) || !('syscall' in error || 'stderr' in error)) return undefined;
  const [code, stderr] = ['code' in error ? String(error.code) : '', 'stderr' in error ? String(error.stderr) : ''];
  const named = ERRORS.find(([, codes, message]) => codes.test(code) || message.test(stderr))?.[0];
  // Git does not always say why it could not write a file.
  const resource = named ?? (isFull(readDiskSpace(dir)) ? 'disk' : undefined);
  return resource && new MachineFault(resource, { cause: error });
}
