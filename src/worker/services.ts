import type { Logger } from 'probot';
import type { Model } from '../agent/model.ts';
import type { OperatorTools } from '../agent/tools/tool.ts';
import type { ModelSettings } from '../config/settings.ts';
import type { GitHubApp, Repo } from '../github/client.ts';
import type { Memories } from '../store/memories.ts';
import type { PullRecords } from '../store/pull-records.ts';
import type { Run, RunOutcome, Runs } from '../store/runs.ts';
import type { ExecutionHost } from '../verify/verifier-contract.ts';
import type { Mirrors } from '../workspace/mirrors.ts';
import type { Quarantine } from './stopping/suspects.ts';

/** What every run of one server shares. */
export interface Services extends Pick<ModelSettings, 'prices' | 'ceilings'> {
  github: GitHubApp;
  runs: Runs;
  records: PullRecords;
  memories: Memories;
  operatorTools?: OperatorTools;
  /** A run's page on the dashboard, if it may be shown in its repository. */
  linkTo?(run: Run): string | undefined;
  mirrors: Mirrors;
  quarantine: Quarantine;
  /** Where workspaces are made. */
  workDir: string;
  executionHost: ExecutionHost;
  model: Model;
  log: Logger;
  /** The server's own secrets, to keep out of whatever is posted. */
  secrets: string[];
  /** Throws a `Pause` if a daily spending cap is reached, or a `Halt` if an outsider's run has no share left. */
  checkCaps(repositoryId: number, byOutsider: boolean): Promise<void>;
  /** Aborts when the server is about to stop. */
  draining: AbortSignal;
  /** Aborts when the server stops. Runs that it interrupts carry on at the next start. */
  signal: AbortSignal;
}

/** One run, with its way to GitHub. */
export interface JobContext extends Services {
  run: Run;
  repo: Repo;
}

export type { RunOutcome };

export const ignored = (reason: string): RunOutcome => ({ ending: 'ignored', reason });
