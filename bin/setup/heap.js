/**
 * Node's flags for a server's heap.
 * Left alone, V8 sizes its heap by the machine's memory, and lets a server's garbage grow to twice what is alive.
 * That also slows every command, since starting a process takes longer the more memory its parent has.
 */
export const SERVER_HEAP = ['--max-semi-space-size=4', '--heap-growing-percent=20'];

/** Those of Node's flags that this process was not started with. An operator's own value stands. */
export function flagsLacking(flags) {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ').replaceAll('_', '-');
  return flags.filter((flag) => !given.includes(flag.split('=')[0]));
}
