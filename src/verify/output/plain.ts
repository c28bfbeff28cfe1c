import { stripVTControlCharacters } from 'node:util';
import { INSIDE } from '../../sandbox/confinement/mounts.ts';

/** Bounds the work of every pattern that reads a log. */
const MAX_LINE = 1000;
/** Where the sandbox cannot fix a checkout's path, each run has another. */
const CHECKOUT = new RegExp(
  String.raw`(?:file://)?(?:${INSIDE.dir}|(?<![\w.-])(?:/[^/\s'"]+){1,20}/run-\w{6}/w\d+/repo)/`,
  'g',
);
/** What a runner of several tasks puts before each one's lines, such as `web:lint: ` or `[0] `. */
const TASK_PREFIX = /^(?:[@\w][\w@/.-]*[: ](?:lint|build|type|check|format|fmt|tsc)[\w:-]*:(?: |$)|\[\d\] )/;

/** A log without what differs between two runs or two terminals: colours, line ends and the checkout's place. */
export function plainOutput(log: string): string {
  return stripVTControlCharacters(log.replaceAll('\x1b(B', ''))
    .split(/\r\n?|\n/)
    .map((line) => line.slice(0, MAX_LINE).replace(CHECKOUT, '').replace(TASK_PREFIX, '').trimEnd())
    .join('\n');
}
