// What a step's script takes for granted on GitHub's runners, in the form that holds here.
import { PROGRAMS } from '../../job-context.ts';

/** The system's folder for programs, as a command's last word or as where it is told to write. */
const DESTINATION = /(?<= -[CdoO] )\/usr(\/local)?\/bin\b|(?<= )\/usr(\/local)?\/bin\b(?=\S* *($|[&;|]))/g;
const PLACES_FILE =
  /^[ \t]{0,40}(\S.{0,300}[|&] ?)?(sudo (-E )?)?(mv|cp|install|ln|chmod|tar|unzip|curl|wget) .{0,1000}$/gm;

/** A script that puts its programs in the job's folder, where it would put them in the system's. */
function withOwnPrograms(script: string): string {
  return script.replace(PLACES_FILE, (line) => {
    const moved = line.replace(DESTINATION, () => PROGRAMS);
    return moved === line ? line : moved.replace(/\bsudo (-E )?(?!-)/g, '');
  });
}

/** On GitHub, HEAD is the pull request merged into its base, and so its parent is that base. */
const HEADS_PARENT = /(\bgit diff\b[^\n|;&]{0,200}? )HEAD[\^~]1?(?=[\s.)"]|$)/g;

/** A step's script as it runs here. */
export const rewriteScript = (script: string): string => withOwnPrograms(script).replace(HEADS_PARENT, '$1origin/HEAD');
