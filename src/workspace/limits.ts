import { UserError } from '../config/user-error.ts';

const MB = 2 ** 20;

/** The sizes past which a repository or a change is refused. */
export const LIMITS = {
  repositoryBytes: 10 * 1024 * MB,
  treeFiles: 500_000,
  changedFiles: 20_000,
  /** Added and removed lines together. */
  changedLines: 2_000_000,
  fileBytes: 32 * MB,
  /** Both sides of every changed text file. */
  changeBytes: 256 * MB,
};

const bytesText = (bytes: number) =>
  bytes >= 1024 * MB ? `${+(bytes / 1024 / MB).toFixed(1)} GB` : `${+(bytes / MB).toFixed(1)} MB`;

/**
 * Throws a `UserError` if an amount is past its limit. The message is `subject`, such as "This change touches", and
 * then the amount.
 */
export function requireWithin(limit: keyof typeof LIMITS, amount: number, subject: string, remedy: string): void {
  if (amount <= LIMITS[limit]) return;
  const text = (size: number) =>
    limit.endsWith('Bytes')
      ? bytesText(size)
      : `${size.toLocaleString('en')} ${limit.endsWith('Lines') ? 'lines' : 'files'}`;
  throw new UserError(
    `${subject} ${text(amount)}, which is over Patchproof's limit of ${text(LIMITS[limit])}.`,
    remedy,
  );
}
