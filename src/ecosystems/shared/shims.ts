import { posix } from 'node:path';
import { quote } from '../../text/quote.ts';
import type { Call } from './calls.ts';
import { printNote } from './project.ts';

/** A statement that writes a script. `path` is a word for the shell. */
export function writeScript(path: string, text: string): string {
  return `mkdir -p ${posix.dirname(path)} && printf '%s\\n' ${quote(text)} >${path} && chmod +x ${path}`;
}

/**
 * A statement that writes a stand-in for a program into `tools/shims`, which goes in front of it on PATH. `lines` run
 * first, with `$tools` set; unless they end the script, the real program then gets the arguments.
 */
export function writeShim(tools: string, program: string, lines: string[]): string {
  const real = `exec "$(PATH=\${PATH//"$tools/shims:"/} command -v ${program} || echo "$tools/${program}")" "$@"`;
  return writeScript(
    `${tools}/shims/${program}`,
    ['#!/usr/bin/env bash', `tools=\${0%/shims/*}`, ...lines, real].join('\n'),
  );
}

/** A tool that a launcher such as `npx` would download each time. */
export interface LaunchedTool {
  call: Call;
  /** How many of the call's arguments choose the tool. The rest are the tool's own. */
  length: number;
  /** The package, for people. */
  name: string;
  /** Fetches it into the empty folder `$into`, and leaves its program at `$into/run`. */
  script: string;
}

/** Statements that fetch tools, and make their launchers start what was fetched, with no network. */
export function fetchLaunched(tools: string, launched: LaunchedTool[]): string[] {
  const prefix = ({ call, length }: LaunchedTool) => call.args.slice(0, length).join(' ');
  const all = [...new Map(launched.map((tool) => [`${tool.call.program} ${prefix(tool)}`, tool])).values()];
  const shims = [...Map.groupBy(all, ({ call }) => call.program)].map(([program, own]) =>
    writeShim(
      tools,
      program,
      own.map((tool) => {
        const run = `"$tools/launched/${all.indexOf(tool)}/run"`;
        return `[[ "\${*:1:${tool.length}}" == ${quote(prefix(tool))} && -x ${run} ]] && exec "$(readlink ${run})" "\${@:${tool.length + 1}}"`;
      }),
    ),
  );
  const fetches = all.map(({ name, script }, index) =>
    orNote(`(into=${tools}/launched/${index} && mkdir -p "$into" && ${script})`, name),
  );
  return [...fetches, ...shims];
}

/** A script that fetches a tool. If it cannot, set-up goes on and the evidence says so. */
export const orNote = (script: string, name: string): string =>
  `{ ${script} || ${printNote(`${name} could not be fetched, so a check that needs it could not run.`)}; }`;
