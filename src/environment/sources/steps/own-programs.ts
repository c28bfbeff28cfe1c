import { PROGRAMS } from '../../job-context.ts';

/** The system's folder for programs, as a command's last word or as where it is told to write. */
const DESTINATION = /(?<= -[CdoO] )\/usr(\/local)?\/bin\b|(?<= )\/usr(\/local)?\/bin\b(?=\S* *($|[&;|]))/g;
const PLACES_FILE =
  /^[ \t]{0,40}(\S.{0,300}[|&] ?)?(sudo (-E )?)?(mv|cp|install|ln|chmod|tar|unzip|curl|wget) .{0,1000}$/gm;

/** A script that puts its programs in the job's folder, where it would put them in the system's. */
export function withOwnPrograms(script: string): string {
  return script.replace(PLACES_FILE, (line) => {
    const moved = line.replace(DESTINATION, () => PROGRAMS);
    return moved === line ? line : moved.replace(/\bsudo (-E )?(?!-)/g, '');
  });
}
