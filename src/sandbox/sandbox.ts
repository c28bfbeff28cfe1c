import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** The folders in which a series of commands runs. Paths are the host's; `Sandbox.inside` says what a command sees. */
export interface SandboxFolders {
  /** The checkout: the working directory, writable unless the command says otherwise. */
  dir: string;
  /** A private, writable HOME that lasts from one command to the next. */
  home: string;
  /** Private to the sandbox, for what it keeps between commands. Commands cannot see it. */
  state: string;
  /** Folders shown read-only at their own paths, such as git's metadata. */
  readable: string[];
  /**
   * What is laid over the checkout and home, such as installed packages. Layers are added between commands, and never
   * taken away.
   */
  layers: Layer[];
  /** Further names for every command's loopback. */
  hostNames?: string[];
  /** Variables that are set for every command, over the allow-listed environment. */
  env: Record<string, string>;
}

/**
 * A folder that commands see at `at`, a path inside `dir` or `home`. Their writes to it are kept, but never reach
 * `source`.
 */
export interface Layer {
  source: string;
  at: string;
}

/** The hosts that one command may reach. */
export interface NetworkGrant {
  /** Hosts that may be reached whatever they resolve to, as `host` or `host:port`. */
  hosts: string[];
  /** Whether any host that resolves only to public addresses may be reached too. */
  public: boolean;
  /** What the command's proxy adds to downloads, outside the sandbox. A credential opens no host that is not granted. */
  credentials?: Credential[];
}

/** What the server sends to a registry on a command's behalf. The command never sees it. */
export interface Credential {
  /** The registry's origin and path, ending in a slash. */
  url: string;
  /** Matches the decoded paths below `url` that are downloads. No other request gets the credential. */
  downloads: RegExp;
  /** Whether `url` is a git repository. Fetching from it is then a download, and pushing is not. */
  git?: boolean;
  /** The headers that sign a request in, by lower-case name. */
  headers: Record<string, string>;
  /** The tokens that are part of the registry's address. `url` holds their placeholders. */
  urlTokens?: UrlToken[];
  /** The certificate and its key, in PEM. */
  clientCertificate?: { cert: string; key: string };
  /** The values that are masked wherever the registry repeats them. */
  secrets: string[];
  /** Certificate authorities, in PEM, that are trusted for this registry beside the host's. */
  authorities?: string[];
  /** The operator has turned off the check of this registry's certificate. */
  insecure?: boolean;
}

/** A token in a registry's path or query. Commands see only its placeholder, which has the same length. */
export interface UrlToken {
  token: string;
  placeholder: string;
  /** The query parameter that holds the token. Without one, it is in the path. */
  parameter?: string;
}

/** A shell script to run, and what it may use. */
export interface SandboxCommand {
  folders: SandboxFolders;
  /** The script is run by `bash -c`, with standard input closed and no terminal. */
  script: string;
  timeoutMs: number;
  /** Keeps `folders.dir` read-only. */
  readOnly?: boolean;
  /** Further folders that it may write, at their own paths. Never for a repository's command. */
  writable?: string[];
  /** Without a grant, only the command's own loopback exists. */
  network?: NetworkGrant;
  env?: Record<string, string>;
  /** Further names for the command's own loopback, such as a database's. They need the sandbox of Linux. */
  hostNames?: string[] | undefined;
  /** Called with each piece of output as it comes. */
  onOutput?(chunk: Buffer): void;
  /** Ends every process of the command; `run` then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Runs while no other command does, so that a shortage cannot be the doing of one. */
  alone?: boolean;
}

export interface CommandResult {
  /** Null when the command was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** The limit, other than time, for which the command was killed. The output's last line says so too. */
  exceeded?: 'memory' | 'processes' | 'disk';
  durationMs: number;
  /** Standard output and error, interleaved. Past the limit, the start and the end are kept. */
  output: string;
  truncated: boolean;
  /** Hosts that the command asked for, split by whether its grant allowed them. */
  hosts: { reached: string[]; blocked: string[] };
}

/**
 * Runs a repository's commands away from the server's files, secrets and network. `openSandbox` makes one. What it is
 * made of lies in `confinement/` (what a command sees), `network/` (what it reaches) and `limits/` (what it may use).
 */
export interface Sandbox {
  /** False only when the operator turned the sandbox off by name. */
  readonly confined: boolean;
  /**
   * Whether commands see every checkout at the same paths. Only then can one checkout use what was installed in
   * another.
   */
  readonly fixedPaths: boolean;
  /** The paths at which commands see these folders. */
  inside(folders: SandboxFolders): { dir: string; home: string };
  /**
   * Runs a command; one that fails is a result. Rejects if the command could not be confined, was aborted, or met a
   * `MachineFault`.
   */
  run(command: SandboxCommand): Promise<CommandResult>;
  /** Ends every running command. */
  close(): Promise<void>;
}

/** Makes an empty checkout folder, home and state folder under `root`. */
export function createSandboxFolders(root: string, readable: string[]): SandboxFolders {
  const folders = { dir: join(root, 'repo'), home: join(root, 'home'), state: join(root, 'state') };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  return { ...folders, readable, layers: [], env: {} };
}
