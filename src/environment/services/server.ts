/** What a container of a server's image would have been given. */
export interface ContainerSettings {
  image: string;
  port: number;
  env: Record<string, string>;
  /** The image's arguments, without the server's own name. */
  args: string[];
}

/** How to run one kind of server with no container and no root. */
export interface ServerKind {
  /** The toolchain that has the server and its clients. */
  toolchain: string;
  /** Matches the last part of the name of an image that holds it. */
  images: RegExp;
  port: number;
  /** The version to ask for, from an image's tag. */
  version(tag: string, image: string): string | undefined;
  /** What an image has that this server lacks, if anything. */
  lacks?(image: string): string | undefined;
  /**
   * `run` keeps its files in the folder `$data`, which may hold those of an earlier run. `env` tells clients where the
   * server is.
   */
  commands(settings: ContainerSettings): { run: string; ready: string; env?: Record<string, string> };
}

/** A command that succeeds once something listens on a port. */
export const isListening = (port: number): string => `: <>/dev/tcp/127.0.0.1/${port}`;

/** The first of these variables that has a value. Images of one server differ in their names. */
export const firstSet = (env: Record<string, string>, ...names: string[]): string | undefined =>
  names.map((name) => env[name]).find(Boolean);
