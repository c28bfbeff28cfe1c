import { quote } from '../../text/quote.ts';

/** An action's `with`, without the inputs that are empty. The names are in lower case. */
export type ActionInputs = Record<string, string | undefined>;

/** What an action amounts to. With no member, it can be ignored. */
export interface ActionEffect {
  toolchains?: { name: string; version?: string | undefined; versionFile?: string | undefined }[];
  /** A script for bash. */
  run?: string | undefined;
  /** Where `run` runs, from the root of the checkout. */
  cwd?: string | undefined;
  /** Variables for the job's later steps. */
  env?: Record<string, string>;
  /** What later steps read as `steps.ID.outputs`. */
  outputs?: Record<string, string>;
  service?: { image: string; port: string; env?: Record<string, string | undefined>; command?: string[] };
}

/** `ref` is what follows the `@` in `uses`. */
export type KnownAction = (inputs: ActionInputs, ref: string) => ActionEffect;

/** What a language's GitHub Actions and container images do in a workflow. */
export interface Actions {
  /** By `owner/name`, in lower case. */
  known: Record<string, KnownAction>;
  /** By the last part of an image's name, the toolchain whose version its tag starts with. */
  images?: Record<string, string>;
  /** The same for dev containers' images. `version` tells the toolchain's version in a tag from the image's own release. */
  devImages?: Record<string, { toolchain: string; version: RegExp }>;
}

/** An action that installs one toolchain. Of several versions, each on a line, the last is the one on PATH. */
export function setsUp(name: string, versionInput = 'version', fileInput = `${versionInput}-file`): KnownAction {
  return (inputs) => {
    const version = inputs[versionInput]?.trim().split('\n').at(-1)?.trim();
    return { toolchains: [{ name, version, versionFile: version ? undefined : inputs[fileInput] }] };
  };
}

/** An action that changes nothing for a check. */
export const ignored: KnownAction = () => ({});

/** A line's words, as an action or Docker splits them: quotes group, and nothing is expanded. */
export function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** An input that the action splits into arguments and gives to no shell, as words that a shell leaves alone. */
export const asArguments = (input = ''): string => splitWords(input).map(quote).join(' ');

/** A command line from the parts that are there. */
export const commandLine = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
